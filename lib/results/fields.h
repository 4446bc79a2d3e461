/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table of fields describes the members of a struct and their keys in JSON. From that one table
 * the struct is read, written, copied, freed and passed to another process.
 */
#ifndef VPMU_FIELDS_H
#define VPMU_FIELDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each comment gives the member's type in C, and then its form in JSON. */
enum field_type {
	FIELD_TEXT = 1, /* char *; a string */
	FIELD_LINES,	/* char *; an array of its lines */
	FIELD_WORDS,	/* char *; an array of its words */
	FIELD_FLAG,	/* bool; true or false */
	FIELD_COUNT,	/* unsigned int; a number */
	FIELD_ENUM,	/* an enum; the string that ->names has for the value */
	FIELD_SIGNED,	/* int64_t; a number, or a hex string if a double cannot hold it */
	FIELD_UNSIGNED, /* uint64_t; as FIELD_SIGNED */
	FIELD_HEX,	/* uint64_t; a hex string */
	FIELD_SECONDS,	/* double; a number, to the millisecond */
	FIELD_CUSTOM, /* anything without pointers; whatever ->read accepts. It is never written */
	FIELD_OBJECT, /* a struct that ->fields describes; an object */
	/* A list is a pointer to items that ->fields describes, and a size_t that counts them. */
	FIELD_OBJECT_LIST, /* an array of objects */
	FIELD_TEXT_LIST,   /* an array of strings; each item is a char * */
	FIELD_MAP,	   /* an object; an item's first field is a key, and its second the value */
};

struct json_input;
struct json_t;

/* A table of these ends with a zeroed one. */
struct field {
	const char *key;
	enum field_type type;
	size_t offset, size; /* of the member */
	int64_t if_missing;  /* the value of a flag or number whose key is missing */

	bool is_required, rejects_empty; /* it is an error if the key is missing; if it is "" */
	bool is_always_written; /* otherwise a member that equals ->if_missing is not written */
	bool is_written_with_row_above; /* it is written exactly if the table's row above it is */

	const char *const *names; /* for FIELD_ENUM */
	unsigned int nr_names;
	const struct field *fields;	/* for FIELD_OBJECT and lists */
	size_t count_offset, item_size; /* for lists; any other field has an item_size of 0 */
	/* If set, this reads @key's @value, even a null, into @member, in place of ->type. */
	void (*read)(struct json_input *in, const char *key, struct json_t *value, void *member);
};

/* These say where a member is in a struct. The count of a list named x must be named nr_x. */
#define MEMBER(type, member) \
	.offset = offsetof(struct type, member), .size = sizeof(typeof(((struct type *)0)->member))
#define LIST_MEMBER(type, member, item_fields)                                    \
	MEMBER(type, member), .count_offset = offsetof(struct type, nr_##member), \
			      .item_size = sizeof(*((struct type *)0)->member),   \
			      .fields = (item_fields)

/* The ->fields of any FIELD_TEXT_LIST. */
extern const struct field text_item_fields[];

static inline void *field_member(const struct field *field, const void *object)
{
	return (char *)object + field->offset;
}

static inline size_t *field_count(const struct field *list, const void *object)
{
	return (size_t *)((char *)object + list->count_offset);
}

static inline void *field_item(const struct field *list, const void *object, size_t index)
{
	return *(char **)field_member(list, object) + index * list->item_size;
}

enum field_action {
	FIELDS_FREE,
	FIELDS_COPY,   /* replace each with a copy of it, which makes a shallow copy a deep one */
	FIELDS_PACK,   /* write each at *@bytes, and advance *@bytes */
	FIELDS_UNPACK, /* replace each with a copy of what FIELDS_PACK wrote, and advance *@bytes */
};

/* Applies @action to each string and list in @object, and to those in the lists' items. */
void fields_apply(enum field_action action, const struct field *fields, void *object, char **bytes);

#define RESULT_FORMAT_VERSION 1

/* The tables of a result. run_fields leaves out the cases, which are handled one at a time. */
extern const struct field run_fields[], case_fields[], measurement_fields[];
/* The members of struct case_result that are kept for a failed try that was excused and retried. */
extern const struct field discarded_fields[];

#endif
