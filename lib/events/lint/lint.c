// SPDX-License-Identifier: GPL-2.0-only
/* Runs every check on an event table, and picks out the findings that a change to it has added. */
#include "events/lint/lint.h"

#include <inttypes.h>

static void check_fields(struct event_table *table, const struct table_event *event)
{
	const uint64_t *value = event->in_file.field;

	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		if (value[f] > event_field_max(f, event->vendor))
			flag_event(table, "out-of-range", event, f,
				   "%s is %" PRIu64 " (0x%" PRIx64
				   "), above %s's limit of %" PRIu64,
				   event_fields[f].name, value[f], value[f],
				   event->vendor == VENDOR_AMD ? "AMD" : "Intel",
				   event_field_max(f, event->vendor));
	if (!*event->brief && table->format == TABLE_OPROFILE)
		flag_event(table, "name-only", event, FIELD_BRIEF,
			   "no description, which OProfile allows");
	else if (!*event->brief)
		flag_event(table, "no-description", event, FIELD_BRIEF, "no brief description");
	if (value[FIELD_INVERT] && !value[FIELD_CMASK])
		flag_event(
			table, "invert-without-cmask", event, FIELD_INVERT,
			"invert is set with no counter mask, so there is no comparison to invert");
}

struct findings lint_table(struct event_table *table)
{
	struct multimap *port_events = pool_map();

	for_each_item(event, table->events, table->nr_events) {
		check_fields(table, event);
		lint_port_numbers(table, event, port_events);
		lint_thresholds(table, event);
	}
	lint_architectural_events(table);
	lint_duplicates(table);
	sort_findings(&table->findings);
	return table->findings;
}

static const char *exact_key(const struct finding *finding)
{
	return pool_printf("%s %s %s", finding->check, finding->event ?: "", finding->message);
}

/* Reordering two conflicting events can change which one is blamed, but not what they share. */
static const char *shared_key(const struct finding *finding)
{
	return finding->shared ? pool_printf("%s %s", finding->check, finding->shared) : NULL;
}

/* Returns the findings of @list that are left once each of @others has removed one of its key. */
static struct findings subtract(struct findings list, struct findings others,
				const char *(*key_of)(const struct finding *))
{
	struct multimap *unused = pool_map();
	struct findings left = { 0 };

	for_each_item(other, others.items, others.count)
		if (key_of(other))
			multimap_add(unused, key_of(other), other);
	for_each_item(finding, list.items, list.count)
		if (!key_of(finding) || !multimap_take(unused, key_of(finding)))
			pool_append(left.items, left.count, *finding);
	return left;
}

struct findings findings_added(struct findings old, struct findings new)
{
	return subtract(subtract(new, old, exact_key), subtract(old, new, exact_key), shared_key);
}
