// SPDX-License-Identifier: GPL-2.0-only
/* Fills a struct from a JSON object, by its table of fields, and checks each value's type. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "results/json_input.h"
#include "util/buffer.h"

bool input_has(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

/* The type JSON_TRUE stands for either boolean. */
bool input_expect(struct json_input *in, const char *key, const json_t *value, json_type type)
{
	static const char *const type_names[] = {
		[JSON_OBJECT] = "an object",	       [JSON_ARRAY] = "an array",
		[JSON_STRING] = "a string, in quotes", [JSON_INTEGER] = "a whole number",
		[JSON_TRUE] = "true or false",
	};
	bool matches = json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value));

	if (!matches)
		input_fail(in, "\"%s\" must be %s", key, type_names[type]);
	return matches;
}

uint64_t input_64_bits(struct json_input *in, const char *key, const json_t *value)
{
	const char *text = json_string_value(value) ?: "";
	uint64_t bits;
	char *end;

	if (json_is_integer(value))
		return json_integer_value(value);
	errno = 0;
	bits = strtoull(text, &end, 16);
	if (strncasecmp(text, "0x", 2) != 0 || errno || *end)
		input_fail(in, "\"%s\" must be a whole number, or up to 64 bits such as \"0x2a\"",
			   key);
	return bits;
}

static const char *item_text(struct json_input *in, const char *key, const json_t *item)
{
	if (!json_is_string(item))
		input_fail(in, "\"%s\" must hold only strings", key);
	return json_string_value(item) ?: "";
}

/* Joins an array of lines or words into one string. */
static char *read_pieces(struct json_input *in, const struct field *field, const json_t *array)
{
	struct buffer buffer;
	const json_t *piece;
	size_t i;

	buffer_open(&buffer);
	json_array_foreach(array, i, piece)
		fprintf(buffer.file, field->type == FIELD_LINES ? "%s\n" : (i ? " %s" : "%s"),
			item_text(in, field->key, piece));
	return buffer_close(&buffer);
}

/* A later release may add names, so an optional key with an unknown name is read as missing. */
static unsigned int read_enum(struct json_input *in, const struct field *field, const char *name)
{
	for (unsigned int i = 0; i < field->nr_names; i++)
		if (field->names[i] && !strcmp(field->names[i], name))
			return i;
	if (field->is_required)
		input_fail(in, "it has the unknown %s \"%s\"", field->key, name);
	return 0;
}

static void read_nested(struct json_input *in, const struct field *field, json_t *json,
			void *object)
{
	const char *outer_key = in->parent_key;

	in->parent_key = field->key;
	input_fields(in, json, field->fields, object);
	in->parent_key = outer_key;
}

static void read_array(struct json_input *in, const struct field *list, json_t *array, void *object)
{
	json_t *value;
	size_t i;

	*field_count(list, object) = json_array_size(array);
	*(void **)field_member(list, object) = xcalloc(json_array_size(array), list->item_size);
	json_array_foreach(array, i, value) {
		if (list->type == FIELD_TEXT_LIST)
			*(char **)field_item(list, object, i) =
				xstrdup(item_text(in, list->key, value));
		else if (json_is_object(value))
			read_nested(in, list, value, field_item(list, object, i));
		else
			input_fail(in, "\"%s\" must hold only objects", list->key);
	}
}

static void read_value(struct json_input *in, const struct field *field, const char *key,
		       json_t *value, void *object);

/* Makes an item of each key, which goes in the item's first field and its value in the second. */
static void read_map(struct json_input *in, const struct field *list, json_t *map, void *object)
{
	const char *key;
	json_t *value;

	*(void **)field_member(list, object) = xcalloc(json_object_size(map), list->item_size);
	json_object_foreach(map, key, value) {
		void *item = field_item(list, object, *field_count(list, object));

		if (json_is_null(value) && !list->fields[1].read)
			continue;
		++*field_count(list, object);
		*(char **)field_member(&list->fields[0], item) = xstrdup(key);
		read_value(in, &list->fields[1], key, value, item);
	}
}

static void read_value(struct json_input *in, const struct field *field, const char *key,
		       json_t *value, void *object)
{
	void *member = field_member(field, object);

	if (field->read) {
		field->read(in, key, value, member);
		return;
	}
	switch (field->type) {
	case FIELD_TEXT:
		if (input_expect(in, key, value, JSON_STRING))
			*(char **)member = xstrdup(json_string_value(value));
		if (field->rejects_empty && !json_string_length(value))
			input_fail(in, "\"%s\" is empty", key);
		break;
	case FIELD_LINES:
	case FIELD_WORDS:
		if (input_expect(in, key, value, JSON_ARRAY))
			*(char **)member = read_pieces(in, field, value);
		break;
	case FIELD_FLAG:
		if (input_expect(in, key, value, JSON_TRUE))
			*(bool *)member = json_is_true(value);
		break;
	case FIELD_COUNT:
		*(unsigned int *)member = json_integer_value(value);
		if (input_expect(in, key, value, JSON_INTEGER) &&
		    (uint64_t)json_integer_value(value) > UINT_MAX)
			input_fail(in, "\"%s\" must be from 0 to %u", key, UINT_MAX);
		break;
	case FIELD_ENUM:
		if (input_expect(in, key, value, JSON_STRING))
			*(unsigned int *)member = read_enum(in, field, json_string_value(value));
		break;
	case FIELD_SIGNED:
	case FIELD_UNSIGNED:
	case FIELD_HEX:
		*(uint64_t *)member = input_64_bits(in, key, value);
		break;
	case FIELD_SECONDS:
		*(double *)member = json_number_value(value);
		if (!json_is_number(value) || json_number_value(value) < 0)
			input_fail(in, "\"%s\" must be a number from 0 up", key);
		break;
	case FIELD_OBJECT:
		if (input_expect(in, key, value, JSON_OBJECT))
			read_nested(in, field, value, member);
		break;
	case FIELD_MAP:
		if (input_expect(in, key, value, JSON_OBJECT))
			read_map(in, field, value, object);
		break;
	default: /* FIELD_OBJECT_LIST or FIELD_TEXT_LIST */
		if (input_expect(in, key, value, JSON_ARRAY))
			read_array(in, field, value, object);
	}
}

static void reject_unknown_key(struct json_input *in, const char *key, const struct field *fields)
{
	struct buffer keys;

	buffer_open(&keys);
	for (const struct field *f = fields; f->type; f++)
		fprintf(keys.file, " %s", f->key);
	input_fail(in, "unknown key \"%s\"; the keys are:%s", key, buffer_close(&keys));
	free(keys.text);
}

void input_fields(struct json_input *in, json_t *json, const struct field *fields, void *object)
{
	const struct field *f;
	const char *key;
	json_t *value;

	if (!json_is_object(json))
		input_fail(in, "it must be an object");
	for (f = fields; f->type; f++)
		if (f->if_missing) /* x86 is little-endian, so this suits a member of any size */
			memcpy(field_member(f, object), &f->if_missing, f->size);
	/* An object has few of its table's keys, so this is faster than looking each one up. */
	json_object_foreach(json, key, value) {
		for (f = fields; f->type && (*f->key != *key || strcmp(f->key, key) != 0);)
			f++;
		if (f->type && (f->read || !json_is_null(value)))
			read_value(in, f, key, value, object);
		else if (!f->type && in->format->rejects_unknown_keys)
			reject_unknown_key(in, key, fields);
	}
	for (f = fields; f->type; f++)
		if (f->is_required && !input_has(json, f->key))
			input_fail(in, "it has no \"%s\"", f->key);
}
