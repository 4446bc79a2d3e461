// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads an event table of OProfile, which is two files. In "unit_masks", a "name:" line opens a
 * group, and each further line is a unit mask of that group. Each line of "events" names a group,
 * and becomes one event for each of its masks. Either file may have "include:" lines.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "events/read/reader.h"

#define MAX_INCLUDE_DEPTH  8
#define MAX_INCLUDED_FILES 64
/* This is the text of a mask that is there only because every event must have one. */
#define PLACEHOLDER_TEXT "No unit mask"

struct unit_mask {
	const char *name; /* NULL unless its line has "extra:" */
	const char *text;
	struct event_encoding encoding; /* every field but the event code */
	bool needs_pebs;
	struct location where;
};

enum mask_group_type {
	MASKS_MANDATORY, /* the group has one mask, which the event always takes */
	MASKS_EXCLUSIVE, /* the user picks one mask */
	MASKS_BITMASK,	 /* the user may OR several masks */
};

struct mask_group {
	const char *name;
	enum mask_group_type type;
	const char *default_text; /* a mask's name, a number, or "" */
	bool has_default_number;
	uint64_t default_number;
	const struct unit_mask *default_mask; /* NULL if the default is no single mask */
	struct unit_mask *masks;
	size_t nr_masks;
	bool is_used;
	struct location where;
};

struct oprofile {
	struct event_table *table;
	struct mask_group **groups;
	size_t nr_groups, nr_masks;
	struct multimap *groups_by_name;
	bool looks_like_intel; /* it has "extra:" or "counters:cpuid", which AMD's tables lack */

	const char *file_name; /* "events" or "unit_masks", whichever is being read */
	void (*parse_line)(struct oprofile *reader, char *line, struct location where);
	struct multimap *visited; /* by device and inode, a bool: is that file still being read? */
	unsigned int nr_included;
};

/* Returns the folder above @folder, spelled without ".." where that is sure to mean the same. */
static const char *parent_folder(const char *folder)
{
	const char *slash = strrchr(folder, '/');
	struct stat status;

	if (slash && slash != folder && slash[1] && slash[1] != '.' && !lstat(folder, &status) &&
	    !S_ISLNK(status.st_mode))
		return pool_printf("%.*s", (int)(slash - folder), folder);
	return join_path(folder, "..");
}

/*
 * OProfile looks for "i386/arch_perfmon" from its events folder, two above the table. A table
 * that was copied out of that tree may have what it includes beside it instead.
 */
static const char *find_included(const struct oprofile *reader, const char *target,
				 struct location where)
{
	const char *parent = parent_folder(reader->table->path);
	const char *folders[] = {
		join_path(parent_folder(parent), target),
		join_path(parent, target),
		join_path(parent, basename(target)),
	};

	for_each_item(folder, folders, COUNT_OF(folders))
		if (*target && is_plain_file(join_path(*folder, reader->file_name)))
			return join_path(*folder, reader->file_name);
	throw_at(where, "cannot include \"%.100s\": no such folder has a file \"%s\"", target,
		 reader->file_name);
}

/* Reads @path once, however many files include it. */
static void visit_file(struct oprofile *reader, const char *path, struct location from,
		       unsigned int depth)
{
	bool *in_progress = pool_alloc(1, sizeof(bool));
	struct line_reader lines = { .where = whole_file(path) };
	const bool *earlier;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		throw_at(lines.where, "missing: an OProfile table has both events and unit_masks");
	earlier = multimap_claim(reader->visited, TEXT("%lu %lu", status.st_dev, status.st_ino),
				 in_progress);
	if (earlier && *earlier)
		throw_at(from, "include loop: %s is already being read", path);
	if (earlier)
		return;
	if (depth > MAX_INCLUDE_DEPTH)
		throw_at(from, "includes are nested deeper than the limit of %d",
			 MAX_INCLUDE_DEPTH);
	if (depth && reader->nr_included++ == MAX_INCLUDED_FILES)
		throw_at(from, "more than the limit of %d included files", MAX_INCLUDED_FILES);

	*in_progress = true;
	lines.rest = read_table_text(path);
	for (char *line; (line = next_line(&lines));) {
		const char *target = after_prefix(line, "include:");

		if (target)
			visit_file(reader,
				   find_included(reader, target + (*target == ' '), lines.where),
				   lines.where, depth + 1);
		else
			reader->parse_line(reader, line, lines.where);
	}
	*in_progress = false;
}

static void read_file(struct oprofile *reader, const char *name,
		      typeof(reader->parse_line) parse_line)
{
	const char *path = join_path(reader->table->path, name);

	reader->file_name = name;
	reader->parse_line = parse_line;
	reader->visited = pool_map();
	reader->nr_included = 0;
	visit_file(reader, path, whole_file(path), 0);
}

/* Describes one "key:value" word of a line. */
struct oprofile_tag {
	const char *key;
	bool required;
	const char **value; /* starts as NULL, and ends up pointing into the line */
};

static void read_tags(struct oprofile *reader, char *words, const struct oprofile_tag *tags,
		      size_t nr_tags, struct location where)
{
	while (words) {
		char *value = strsep(&words, " "), *key = strsep(&value, ":");
		size_t i = 0;

		while (i < nr_tags && strcasecmp(tags[i].key, key) != 0)
			i++;
		if (!value || !*value)
			throw_at(where, "expected key:value, but found \"%.40s\"", key);
		if (i == nr_tags)
			add_warning(&reader->table->findings, "unknown-key", where, NULL,
				    "unknown key \"%.60s\"", key);
		else if (*tags[i].value)
			throw_at(where, "\"%s:\" is given twice", tags[i].key);
		else
			*tags[i].value = value;
	}
	for_each_item(tag, tags, nr_tags)
		if (tag->required && !*tag->value)
			throw_at(where, "the line has no \"%s:\"", tag->key);
}

static void add_mask(struct oprofile *reader, struct mask_group *group, struct unit_mask mask)
{
	if (reader->nr_masks++ == MAX_TABLE_EVENTS)
		throw_at(mask.where, "more than the limit of %d masks", MAX_TABLE_EVENTS);
	pool_append(group->masks, group->nr_masks, mask);
}

static void parse_group(struct oprofile *reader, char *line, struct location where)
{
	/* These are in the order of enum mask_group_type. */
	static const char *const type_names[] = { "mandatory", "exclusive", "bitmask", NULL };
	struct mask_group *group = pool_alloc(1, sizeof(*group));
	const char *type = NULL;
	const struct oprofile_tag tags[] = {
		{ "name", .required = true, &group->name },
		{ "type", .required = true, &type },
		{ "default", .value = &group->default_text },
	};
	const struct mask_group *first;

	read_tags(reader, line, tags, COUNT_OF(tags), where);
	if (!is_in_list(type, type_names))
		throw_at(where, "the type is \"%.40s\", not mandatory, exclusive or bitmask", type);
	group->type = index_in_list(type, type_names);
	group->default_text = group->default_text ?: "";
	group->where = where;
	pool_append(reader->groups, reader->nr_groups, group);
	first = multimap_claim(reader->groups_by_name, group->name, group);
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

static void parse_mask_line(struct oprofile *reader, char *line, struct location where)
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

static void read_unit_masks(struct oprofile *reader)
{
	read_file(reader, "unit_masks", parse_mask_line);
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

static const struct mask_group *use_group(struct oprofile *reader, const char *name,
					  struct location where)
{
	struct mask_group *group = (void *)multimap_first(reader->groups_by_name, name);

	if (!group)
		throw_at(where, "unit_masks has no \"name:%.60s\"", name);
	group->is_used = true;
	return group;
}

/* "um:A,B" has the masks of both groups, and the OR of their defaults. */
static void join_groups(struct oprofile *reader, const char *names, struct location where)
{
	struct mask_group *joined = pool_alloc(1, sizeof(*joined));
	struct multimap *owners = pool_map();
	uint64_t defaults = 0;

	*joined = (struct mask_group){ .name = names, .where = where };
	for (char *rest = pool_strdup(names); rest;) {
		const struct mask_group *part = use_group(reader, strsep(&rest, ","), where);

		if (part->type == MASKS_MANDATORY ||
		    (joined->nr_masks && part->type != joined->type))
			throw_at(where,
				 "joined groups of masks must be all bitmask or all exclusive");
		joined->type = part->type;
		defaults |= part->has_default_number ? part->default_number : 0;
		for (size_t i = 0; i < part->nr_masks; i++) {
			struct unit_mask mask = part->masks[i];

			/* Two groups may each have an "all". The later one becomes GROUP_all. */
			if (mask.name && (multimap_claim(owners, mask.name, part) ?: part) != part)
				mask.name = pool_printf("%s_%s", part->name, mask.name);
			add_mask(reader, joined, mask);
		}
	}
	joined->default_text = pool_printf("0x%" PRIx64, defaults);
	resolve_default(&reader->table->findings, joined);
	multimap_add(reader->groups_by_name, names, joined);
}

static struct table_event with_mask(struct table_event event, const struct unit_mask *mask)
{
	for (enum event_field f = FIELD_UMASK; f < NR_ENCODING_FIELDS; f++) {
		event.in_file.field[f] = mask->encoding.field[f];
		if (f == FIELD_UMASK || event.in_file.field[f])
			event.where[f] = mask->where;
	}
	event.needs_pebs = mask->needs_pebs;
	if (is_one_of(mask->text, "", PLACEHOLDER_TEXT))
		return event;
	/* The mask's text is the more specific, so the line's own text becomes the detail. */
	if (*event.brief) {
		event.detail = event.brief;
		event.where[FIELD_DETAIL] = event.where[FIELD_BRIEF];
	}
	event.brief = mask->text;
	event.where[FIELD_BRIEF] = mask->where;
	return event;
}

static void add_events(struct event_table *table, struct table_event base,
		       const struct mask_group *group)
{
	/* A bitmask's default may be several of its masks at once, which is an event of its own. */
	if (group->type == MASKS_BITMASK && group->has_default_number && !group->default_mask) {
		struct unit_mask combined = { .text = "", .where = group->where };

		combined.encoding.field[FIELD_UMASK] = group->default_number;
		table_add_event(table, with_mask(base, &combined));
	}
	for_each_item(mask, group->masks, group->nr_masks) {
		struct table_event event = with_mask(base, mask);
		uint64_t umask = mask->encoding.field[FIELD_UMASK];

		if (group->type != MASKS_MANDATORY || group->nr_masks > 1) {
			event.name = pool_printf("%s.%s", base.name,
						 mask->name ?: TEXT("0x%02" PRIx64, umask));
			event.where[FIELD_NAME] = mask->where;
			event.is_default_mask = mask == group->default_mask;
		}
		table_add_event(table, event);
	}
}

/* Cuts @line at the colon that starts a word, and returns the description after it. */
static const char *cut_description(char *line)
{
	char *colon = strstr(line, " :");

	if (!colon)
		return "";
	*colon = '\0';
	return tidy_text(colon + strlen(" :"));
}

static void parse_event_line(struct oprofile *reader, char *line, struct location where)
{
	struct table_event event = { .brief = cut_description(line), .detail = "" };
	const char *code = NULL, *counters = NULL, *masks = NULL, *unit = NULL;
	const char *minimum = NULL, *filter = NULL;
	const struct oprofile_tag tags[] = {
		{ "event", .required = true, &code },
		{ "um", .required = true, &masks },
		{ "name", .required = true, &event.name },
		{ "counters", .value = &counters },
		{ "ext", .value = &unit }, /* marks what no counter counts, such as AMD's IBS */
		{ "minimum", .value = &minimum },
		{ "filter", .value = &filter },
	};
	const struct mask_group *group;

	read_tags(reader, line, tags, COUNT_OF(tags), where);
	if (!parse_table_number(code, 16, &event.in_file.field[FIELD_CODE]))
		throw_at(where, "the event is \"%.40s\", not a hex number", code);
	event.counters.gp = ANY_GP_COUNTER;
	if (counters && !strcasecmp(counters, "cpuid"))
		reader->looks_like_intel = true;
	else if (counters && !parse_counter_list(counters, &event.counters))
		throw_at(where, "counters is \"%.40s\", not cpuid or like 0,1,2,3", counters);
	if (strchr(masks, ',') && !multimap_first(reader->groups_by_name, masks))
		join_groups(reader, masks, where);
	group = use_group(reader, masks, where);

	event.pmu = unit ?: "cpu";
	event.is_core = !unit;
	event.where[FIELD_NAME] = event.where[FIELD_CODE] = where;
	event.where[FIELD_BRIEF] = event.where[FIELD_COUNTERS] = where;
	if (unit)
		table_add_event(reader->table, event);
	else
		add_events(reader->table, event, group);
}

/* OProfile keeps AMD's tables in x86-64/, all but the Athlon's. */
static enum vendor guess_vendor(const struct oprofile *reader)
{
	const char *path = pool_text(realpath(reader->table->path, NULL));
	bool amd = path && (strstr(path, "/x86-64/") || has_suffix(path, "/athlon"));

	return amd && !reader->looks_like_intel ? VENDOR_AMD : VENDOR_INTEL;
}

void read_oprofile_table(struct event_table *table)
{
	struct oprofile reader = { .table = table, .groups_by_name = pool_map() };

	if (table->generation == PMU_NETBURST)
		throw_at(
			whole_file(table->path),
			"the Pentium 4 has no event selectors: this table's codes are OProfile's own, and no guest can use them");
	table->format = TABLE_OPROFILE;
	table->whole_model = true;
	read_unit_masks(&reader);
	read_file(&reader, "events", parse_event_line);
	for (size_t i = 0; i < reader.nr_groups; i++) {
		const struct mask_group *group = reader.groups[i];

		/* A second group of the same name has been reported already. */
		if (!group->is_used && multimap_first(reader.groups_by_name, group->name) == group)
			add_finding(&table->findings, "left-out", group->where, NULL,
				    "no event uses the masks of %s", group->name);
	}
	if (table->vendor == VENDOR_UNKNOWN)
		table->vendor = guess_vendor(&reader);
}
