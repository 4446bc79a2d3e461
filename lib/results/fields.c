// SPDX-License-Identifier: GPL-2.0-only
/* Frees, copies, packs and unpacks a struct's strings and lists, by its table of fields. */
#include "results/fields.h"

#include <stdlib.h>
#include <string.h>

#include "vpmu/util.h"

const struct field text_item_fields[] = { { .type = FIELD_TEXT }, {} };

static bool is_string(const struct field *field)
{
	return field->type == FIELD_TEXT || field->type == FIELD_LINES ||
	       field->type == FIELD_WORDS;
}

void fields_free(const struct field *fields, void *object)
{
	for (const struct field *f = fields; f->type; f++) {
		void **member = field_member(f, object);

		if (is_string(f)) {
			if (*member) /* most are NULL, and a call for each would slow a run down */
				free(*member);
		} else if (f->type == FIELD_OBJECT) {
			fields_free(f->fields, member);
		} else if (f->item_size) {
			for (size_t i = 0; i < *field_count(f, object); i++)
				fields_free(f->fields, field_item(f, object, i));
			free(*member);
		}
	}
}

/* Returns the pointer that replaces @block, which is a list of @size bytes, or if 0 a string. */
typedef void *replace_fn(void *block, size_t size, void *context);

/* Calls @replace for each string and list in @object, and then for those in the list's items. */
static void replace_blocks(const struct field *fields, void *object, replace_fn *replace,
			   void *context)
{
	for (const struct field *f = fields; f->type; f++) {
		void **member = field_member(f, object);

		if (is_string(f)) {
			if (*member)
				*member = replace(*member, 0, context);
		} else if (f->type == FIELD_OBJECT) {
			replace_blocks(f->fields, member, replace, context);
		} else if (f->item_size) {
			size_t count = *field_count(f, object);

			*member = count ? replace(*member, count * f->item_size, context) : NULL;
			for (size_t i = 0; i < count; i++)
				replace_blocks(f->fields, field_item(f, object, i), replace,
					       context);
		}
	}
}

static void *duplicate_block(void *block, size_t size, void *context __attribute__((unused)))
{
	return size ? memcpy(xreallocarray(NULL, size, 1), block, size) : xstrdup(block);
}

static void *pack_block(void *block, size_t size, void *context)
{
	char **bytes = context;

	*bytes = mempcpy(*bytes, block, size ?: strlen(block) + 1);
	return block;
}

/* @block is an address in the process that packed it, and must not be followed here. */
static void *unpack_block(void *block, size_t size, void *context)
{
	char **bytes = context;

	block = duplicate_block(*bytes, size, NULL);
	*bytes += size ?: strlen(block) + 1;
	return block;
}

void fields_duplicate(const struct field *fields, void *object)
{
	replace_blocks(fields, object, duplicate_block, NULL);
}

void fields_pack(const struct field *fields, void *object, char **bytes)
{
	replace_blocks(fields, object, pack_block, bytes);
}

void fields_unpack(const struct field *fields, void *object, const char **bytes)
{
	replace_blocks(fields, object, unpack_block, bytes);
}
