// SPDX-License-Identifier: GPL-2.0-only
/* Finds two events of a table that have the same name, encoding or description. */
#include "events/lint/lint.h"

#define CYCLES_WITH "cycles_with_"

/* Case matters in a name only to OProfile. */
static char *name_key(const struct event_table *table, const struct table_event *event)
{
	char *key = pool_printf("%s %s", event->pmu, event->name);

	return table->format == TABLE_OPROFILE ? key : lower_case(key);
}

/* @seen holds the first event with each name. Returns whether @event is a repeat. */
static bool check_name(struct event_table *table, const struct table_event *event,
		       struct multimap *seen)
{
	const struct table_event *first = multimap_claim(seen, name_key(table, event), event);

	if (first)
		flag_conflict(table, "duplicate-name", event, first, FIELD_NAME, event->name,
			      "another event has this name");
	return first;
}

/*
 * An event X sums a queue's occupancy, and CYCLES_WITH_X adds a counter mask of 1, so their
 * encodings must differ. Returns the one that is wrong, or NULL.
 */
static const struct table_event *check_cycles_with(struct event_table *table,
						   const struct table_event *cycles,
						   const struct multimap *by_name)
{
	char *key = name_key(table, cycles), *infix = strcasestr(key, CYCLES_WITH);
	const struct table_event *occupancy, *wrong, *right;

	if (!infix)
		return NULL;
	*infix = '\0';
	occupancy = multimap_first(by_name, pool_printf("%s%s", key, infix + strlen(CYCLES_WITH)));
	if (!occupancy || !encodings_equal(occupancy->in_file, cycles->in_file))
		return NULL;
	wrong = occupancy->in_file.field[FIELD_CMASK] ? occupancy : cycles;
	right = wrong == occupancy ? cycles : occupancy;
	flag_conflict(table, "cycles-twin", wrong, right, FIELD_CMASK, cycles->name,
		      "has the same encoding as %s (%s); just one of them needs a counter mask",
		      right->name, encoding_text(wrong->in_file));
	return wrong;
}

/* An event for PEBS or for a fixed counter may rightly look like one that is for neither. */
static const char *key_in_class(const struct table_event *event, const char *key)
{
	return pool_printf("%s %d %x %s", event->pmu, event->needs_pebs, event->counters.fixed,
			   key);
}

static void check_encoding_and_text(struct event_table *table, const struct table_event *event,
				    struct multimap *by_encoding, struct multimap *by_text)
{
	const char *encoding = encoding_text(event->in_file), *key = key_in_class(event, encoding);
	const struct table_event *first = multimap_claim(by_encoding, key, event);

	if (first)
		flag_conflict(table, "same-encoding", event, first, FIELD_NAME, key,
			      "has the same encoding as %s (%s)", first->name, encoding);
	/* Offcore events share one text for each kind of request. */
	if (event->in_file.field[FIELD_MSR_INDEX])
		return;
	key = key_in_class(event, without_full_stop(event->brief));
	first = multimap_claim(by_text, key, event);
	if (first && *event->brief && !encodings_equal(first->in_file, event->in_file))
		flag_conflict(table, "same-text", event, first, FIELD_BRIEF, key,
			      "has the text of %s, but another encoding", first->name);
}

void lint_duplicates(struct event_table *table)
{
	struct multimap *by_name = pool_map(), *by_encoding = pool_map(), *by_text = pool_map();
	bool *has_error = pool_alloc(table->nr_events, sizeof(bool));

	for_each_item(event, table->uncore, table->nr_uncore)
		check_name(table, event, by_name);
	for_each_item(event, table->events, table->nr_events)
		has_error[event - table->events] = check_name(table, event, by_name);
	for_each_item(event, table->events, table->nr_events) {
		const struct table_event *wrong = check_cycles_with(table, event, by_name);

		if (wrong)
			has_error[wrong - table->events] = true;
	}
	/* Pass over an event that is flagged above, or that admits to being a copy. */
	for_each_item(event, table->events, table->nr_events)
		if (!has_error[event - table->events] && !event->deprecated &&
		    !strcasestr(event->brief, "alias to") &&
		    !strcasestr(event->brief, "is deprecated"))
			check_encoding_and_text(table, event, by_encoding, by_text);
}
