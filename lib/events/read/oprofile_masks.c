// SPDX-License-Identifier: GPL-2.0-only
/* OProfile's "unit_masks": a "name:" line opens a group, and each further line is a mask in it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "events/read/oprofile.h"
#include "events/read/reader.h"
#include "util/array.h"

static bool parse_type(const char *text, enum mask_group_type *type)
{
	static const char *const names[] = {
		[MASKS_MANDATORY] = "mandatory",
		[MASKS_EXCLUSIVE] = "exclusive",
		[MASKS_BITMASK] = "bitmask",
	};

	for (*type = 0; *type < COUNT_OF(names); (*type)++)
		if (!strcasecmp(text, names[*type]))
			return true;
	return false;
}

static bool parse_group(struct oprofile *reader, char *line, struct location where, char **error)
{
	const char *name = NULL, *type_text = NULL, *default_text = NULL;
	const struct oprofile_tag tags[] = {
		{ "name", true, &name },
		{ "type", true, &type_text },
		{ "default", false, &default_text },
	};
	const struct mask_group *same_name;
	enum mask_group_type type;
	struct mask_group *group;

	if (!read_oprofile_tags(reader, line, tags, COUNT_OF(tags), where, error))
		return false;
	if (!parse_type(type_text, &type))
		return fail_at(error, where,
			       "the type is \"%.40s\", not mandatory, exclusive or bitmask",
			       type_text);
	group = xcalloc(1, sizeof(*group));
	*group = (struct mask_group){
		.name = table_own_string(reader->table, xstrdup(name)),
		.type = type,
		.default_text = table_own_string(reader->table, xstrdup(default_text ?: "")),
		.where = where,
		.earlier = reader->last_group,
	};
	reader->last_group = group;
	same_name = multimap_claim(&reader->groups, xstrdup(name), group);
	if (same_name)
		lint_relate(lint_add(&reader->table->reader_findings, CHECK_DUPLICATE_NAME, where,
				     NULL, "another group of masks is named %s", name),
			    same_name->where, name);
	return true;
}

static bool parse_extras(struct oprofile *reader, struct unit_mask *mask, char *extras,
			 char **error)
{
	uint64_t *value = mask->encoding.field;

	while (extras) {
		const char *extra = strsep(&extras, ","), *cmask = after_prefix(extra, "cmask=");

		if (cmask) {
			if (!parse_table_number(cmask, 16, &value[FIELD_CMASK]))
				return fail_at(error, mask->where,
					       "cmask is \"%.40s\", not a hex number", cmask);
		} else if (!strcasecmp(extra, "inv")) {
			value[FIELD_INVERT] = 1;
		} else if (!strcasecmp(extra, "edge")) {
			value[FIELD_EDGE] = 1;
		} else if (!strcasecmp(extra, "any")) {
			value[FIELD_ANY_THREAD] = 1;
		} else if (!strcasecmp(extra, "pebs")) {
			mask->needs_pebs = true;
		} else if (*extra) {
			lint_add(&reader->table->reader_findings, CHECK_UNKNOWN_KEY, mask->where,
				 NULL, "unknown extra \"%.60s\"", extra);
		}
	}
	return true;
}

/* "0xNN text", or "0xNN extra:[EXTRA,...] name text". */
static bool parse_mask(struct oprofile *reader, char *line, struct location where, char **error)
{
	struct mask_group *group = reader->last_group;
	struct unit_mask mask = { .where = where };
	const char *number = strsep(&line, " ");

	if (!parse_table_number(number, 16, &mask.encoding.field[FIELD_UMASK]))
		return fail_at(error, where, "the mask is \"%.40s\", not a number such as 0x1f",
			       number);
	if (!group || group->where.file != where.file)
		return fail_at(error, where, "this mask has no \"name:\" line above it");
	if (reader->nr_masks++ == MAX_TABLE_EVENTS)
		return fail_at(error, where, "more than the limit of %d masks", MAX_TABLE_EVENTS);
	if (line && after_prefix(line, "extra:")) {
		if (!parse_extras(reader, &mask, strsep(&line, " ") + strlen("extra:"), error))
			return false;
		if (!line)
			return fail_at(error, where, "the mask's name must follow \"extra:\"");
		mask.name = table_own_string(reader->table, xstrdup(strsep(&line, " ")));
		reader->looks_like_intel = true;
	}
	mask.text = table_own_string(reader->table, xstrdup(line ?: ""));
	group->masks = grow_array(group->masks, group->nr_masks, sizeof(*group->masks));
	group->masks[group->nr_masks++] = mask;
	return true;
}

static bool parse_line(void *reader, char *line, struct location where, char **error)
{
	if (isdigit((unsigned char)*line))
		return parse_mask(reader, line, where, error);
	return parse_group(reader, line, where, error);
}

bool default_number(const struct mask_group *group, uint64_t *number)
{
	return isdigit((unsigned char)*group->default_text) &&
	       parse_table_number(group->default_text, 16, number);
}

const struct unit_mask *default_mask(const struct mask_group *group)
{
	uint64_t number;
	bool by_number = default_number(group, &number);

	for (size_t i = 0; i < group->nr_masks; i++) {
		const struct unit_mask *mask = &group->masks[i];

		if (by_number ? mask->encoding.field[FIELD_UMASK] == number :
				mask->name && !strcmp(mask->name, group->default_text))
			return mask;
	}
	return NULL;
}

static bool check_group(struct oprofile *reader, const struct mask_group *group, char **error)
{
	uint64_t combination;

	if (!group->nr_masks)
		return fail_at(error, group->where, "%.60s has no masks", group->name);
	if (group->type == MASKS_BITMASK && default_number(group, &combination))
		return true;
	if (*group->default_text && !default_mask(group))
		lint_add(&reader->table->reader_findings, CHECK_BAD_VALUE, group->where, NULL,
			 "the default of %s, \"%s\", is none of its masks", group->name,
			 group->default_text);
	return true;
}

bool read_unit_masks(struct oprofile *reader, char **error)
{
	if (!read_oprofile_file(reader, "unit_masks", parse_line, error))
		return false;
	for (const struct mask_group *group = reader->last_group; group; group = group->earlier)
		if (!check_group(reader, group, error))
			return false;
	return true;
}

void free_unit_masks(struct oprofile *reader)
{
	while (reader->last_group) {
		struct mask_group *group = reader->last_group;

		reader->last_group = group->earlier;
		free(group->masks);
		free(group);
	}
	multimap_clear(&reader->groups);
}
