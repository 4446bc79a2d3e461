// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads OProfile's "unit_masks" file, in which a "name:" line opens a group and each further line
 * is a unit mask of that group. It also checks each group's default mask.
 */
#include <ctype.h>
#include <inttypes.h>

#include "events/read/oprofile.h"

static void add_mask(struct oprofile *reader, struct mask_group *group, struct unit_mask mask)
{
	if (reader->nr_masks++ == MAX_TABLE_EVENTS)
		throw_at(mask.where, "more than the limit of %d masks", MAX_TABLE_EVENTS);
	pool_append(group->masks, group->nr_masks, mask);
}

static void parse_group(struct oprofile *reader, char *line, struct location where)
{
	static const char *const type_names[] = { "mandatory", "exclusive", "bitmask", NULL };
	struct mask_group *group = pool_alloc(1, sizeof(*group));
	const char *type = NULL;
	const struct oprofile_tag tags[] = {
		{ "name", .required = true, &group->name },
		{ "type", .required = true, &type },
		{ "default", .value = &group->default_text },
	};
	const struct mask_group *first;

	read_oprofile_tags(reader, line, tags, COUNT_OF(tags), where);
	if (!is_in_list(type, type_names))
		throw_at(where, "the type is \"%.40s\", not mandatory, exclusive or bitmask", type);
	group->type = index_in_list(type, type_names);
	group->default_text = group->default_text ?: "";
	group->where = where;
	pool_append(reader->groups, reader->nr_groups, group);
	first = multimap_claim(reader->groups_by_name, xstrdup(group->name), group);
	if (first)
		set_related(add_finding(&reader->table->findings, "duplicate-name", where, NULL,
					"another group of masks is named %s", group->name),
			    first->where, group->name);
}

static void parse_extras(struct oprofile *reader, struct unit_mask *mask, char *extras)
{
	uint64_t *value = mask->encoding.field;

	while (extras) {
		const char *extra = strsep(&extras, ","), *cmask = after_prefix(extra, "cmask=");

		if (cmask) {
			if (!parse_table_number(cmask, 16, &value[FIELD_CMASK]))
				throw_at(mask->where, "cmask is \"%.40s\", not a hex number",
					 cmask);
		} else if (!strcasecmp(extra, "inv")) {
			value[FIELD_INVERT] = 1;
		} else if (!strcasecmp(extra, "edge")) {
			value[FIELD_EDGE] = 1;
		} else if (!strcasecmp(extra, "any")) {
			value[FIELD_ANY_THREAD] = 1;
		} else if (!strcasecmp(extra, "pebs")) {
			mask->needs_pebs = true;
		} else if (*extra) {
			add_warning(&reader->table->findings, "unknown-key", mask->where, NULL,
				    "unknown extra \"%.60s\"", extra);
		}
	}
}

/* The line is "0xNN text", or "0xNN extra:[EXTRA,...] name text". */
static void parse_mask(struct oprofile *reader, char *line, struct location where)
{
	struct mask_group *group = reader->nr_groups ? reader->groups[reader->nr_groups - 1] : NULL;
	struct unit_mask mask = { .where = where };
	const char *number = strsep(&line, " ");

	if (!parse_table_number(number, 16, &mask.encoding.field[FIELD_UMASK]))
		throw_at(where, "the mask is \"%.40s\", not a number such as 0x1f", number);
	if (!group || group->where.file != where.file)
		throw_at(where, "this mask has no \"name:\" line above it");
	if (line && after_prefix(line, "extra:")) {
		parse_extras(reader, &mask, strsep(&line, " ") + strlen("extra:"));
		if (!line)
			throw_at(where, "the mask's name must follow \"extra:\"");
		mask.name = strsep(&line, " ");
		reader->looks_like_intel = true;
	}
	mask.text = line ?: "";
	add_mask(reader, group, mask);
}

static void parse_line(struct oprofile *reader, char *line, struct location where)
{
	if (isdigit((unsigned char)*line))
		parse_mask(reader, line, where);
	else
		parse_group(reader, line, where);
}

static bool is_default(const struct mask_group *group, const struct unit_mask *mask)
{
	if (group->has_default_number)
		return mask->encoding.field[FIELD_UMASK] == group->default_number;
	return mask->name && !strcmp(mask->name, group->default_text);
}

/* Works out what the group's "default:" means, once all its masks are known. */
static void resolve_default(struct findings *findings, struct mask_group *group)
{
	const struct unit_mask *first = NULL, *second = NULL;
	uint64_t all_bits = 0;
	bool may_combine;

	group->has_default_number =
		isdigit((unsigned char)*group->default_text) &&
		parse_table_number(group->default_text, 16, &group->default_number);
	for_each_item(mask, group->masks, group->nr_masks) {
		all_bits |= mask->encoding.field[FIELD_UMASK];
		if (!second && is_default(group, mask))
			*(first ? &second : &first) = mask;
	}
	group->default_mask = first;
	/* With an ambiguous default, OProfile refuses the event unless the user names a mask. */
	if (second && group->has_default_number)
		set_related(add_finding(findings, "ambiguous-default", group->where, NULL,
					"the default of %s, %s, matches two masks: %s and %s",
					group->name, group->default_text,
					first->name ?: first->text, second->name ?: second->text),
			    second->where, group->name);
	may_combine = group->type == MASKS_BITMASK && group->has_default_number;
	if (!first && *group->default_text && (!may_combine || (group->default_number & ~all_bits)))
		add_finding(findings, "bad-value", group->where, NULL,
			    "the default of %s, \"%s\", is %s its masks", group->name,
			    group->default_text, may_combine ? "not made of" : "none of");
}

void read_unit_masks(struct oprofile *reader)
{
	read_oprofile_file(reader, "unit_masks", parse_line);
	for (size_t i = 0; i < reader->nr_groups; i++) {
		struct mask_group *group = reader->groups[i];

		if (!group->nr_masks)
			throw_at(group->where, "%.60s has no masks", group->name);
		if (group->type == MASKS_MANDATORY && group->nr_masks > 1)
			add_finding(&reader->table->findings, "bad-value", group->where, NULL,
				    "%s is mandatory, but has more than one mask", group->name);
		resolve_default(&reader->table->findings, group);
	}
}

/* As in OProfile, the result has the masks of all the groups, and the OR of their defaults. */
static struct mask_group *join_groups(struct oprofile *reader, const char *names,
				      struct location where)
{
	struct mask_group *joined = pool_alloc(1, sizeof(*joined));
	struct multimap *owners = pool_map();
	uint64_t defaults = 0;

	*joined = (struct mask_group){ .name = names, .where = where };
	for (char *rest = pool_strdup(names); rest;) {
		const struct mask_group *part = use_mask_group(reader, strsep(&rest, ","), where);

		if (part->type == MASKS_MANDATORY ||
		    (joined->nr_masks && part->type != joined->type))
			throw_at(where,
				 "joined groups of masks must be all bitmask or all exclusive");
		joined->type = part->type;
		defaults |= part->has_default_number ? part->default_number : 0;
		for (size_t i = 0; i < part->nr_masks; i++) {
			struct unit_mask mask = part->masks[i];

			/* Two groups may each have an "all". The later one becomes GROUP_all. */
			if (mask.name &&
			    (multimap_claim(owners, xstrdup(mask.name), part) ?: part) != part)
				mask.name = pool_printf("%s_%s", part->name, mask.name);
			add_mask(reader, joined, mask);
		}
	}
	joined->default_text = pool_printf("0x%" PRIx64, defaults);
	resolve_default(&reader->table->findings, joined);
	multimap_add(reader->groups_by_name, names, joined);
	return joined;
}

const struct mask_group *use_mask_group(struct oprofile *reader, const char *names,
					struct location where)
{
	struct mask_group *group = (void *)multimap_first(reader->groups_by_name, names);

	if (!group && strchr(names, ','))
		group = join_groups(reader, names, where);
	if (!group)
		throw_at(where, "unit_masks has no \"name:%.60s\"", names);
	group->is_used = true;
	return group;
}
