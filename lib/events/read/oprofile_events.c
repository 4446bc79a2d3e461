// SPDX-License-Identifier: GPL-2.0-only
/* Reads OProfile's "events" file. Each line becomes one event for each of its unit masks. */
#include <inttypes.h>
#include <stdlib.h>

#include "events/read/oprofile.h"

/* This is the text of a mask that is there only because every event must have one. */
#define PLACEHOLDER_TEXT "No unit mask"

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

static void parse_line(struct oprofile *reader, char *line, struct location where)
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

	read_oprofile_tags(reader, line, tags, COUNT_OF(tags), where);
	if (!parse_table_number(code, 16, &event.in_file.field[FIELD_CODE]))
		throw_at(where, "the event is \"%.40s\", not a hex number", code);
	event.counters.gp = ANY_GP_COUNTER;
	if (counters && !strcasecmp(counters, "cpuid"))
		reader->looks_like_intel = true;
	else if (counters && !parse_counter_list(counters, &event.counters))
		throw_at(where, "counters is \"%.40s\", not cpuid or like 0,1,2,3", counters);
	group = use_mask_group(reader, masks, where);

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
	read_oprofile_file(&reader, "events", parse_line);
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
