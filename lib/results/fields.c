// SPDX-License-Identifier: GPL-2.0-only
/* Frees, copies, packs and unpacks a struct's strings and lists, by its table of fields. */
#include "results/fields.h"

#include <stdlib.h>
#include <string.h>

#include "vpmu/util.h"

const struct field text_item_fields[] = { { .type = FIELD_TEXT }, {} };

/* Acts on @block, a list of @size bytes or, if @size is 0, a string. Returns what replaces it. */
static void *act_on_block(enum field_action action, void *block, size_t size, char **bytes)
{
	const void *source = action == FIELDS_UNPACK ? *bytes : block;

	if (action == FIELDS_FREE)
		return block; /* a list is freed only after its items */
	size = size ?: strlen(source) + 1;
	if (action == FIELDS_PACK)
		memcpy(*bytes, source, size);
	else
		block = memcpy(xmalloc(size), source, size);
	if (action != FIELDS_COPY)
		*bytes += size;
	return block;
}

void fields_apply(enum field_action action, const struct field *fields, void *object, char **bytes)
{
	for (const struct field *f = fields; f->type; f++) {
		void **member = field_member(f, object);
		bool is_string =
			f->type == FIELD_TEXT || f->type == FIELD_LINES || f->type == FIELD_WORDS;
		size_t count;

		if (f->type == FIELD_OBJECT)
			fields_apply(action, f->fields, member, bytes);
		if ((!is_string && !f->item_size) || !*member)
			continue;
		count = is_string ? 0 : *field_count(f, object);
		if (is_string || count)
			*member = act_on_block(action, *member, count * f->item_size, bytes);
		for (size_t i = 0; i < count; i++)
			fields_apply(action, f->fields, field_item(f, object, i), bytes);
		if (action == FIELDS_FREE)
			free(*member);
		else if (!is_string && !count)
			*member = NULL;
	}
}
