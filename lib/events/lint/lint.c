// SPDX-License-Identifier: GPL-2.0-only
/* The checks that need only one event's fields. */
#include "events/lint/lint.h"

#include <inttypes.h>

#include "events/encoding.h"

static void check_ranges(const struct table_event *event, struct lint_findings *findings)
{
	const char *vendor = event->vendor == VENDOR_AMD ? "AMD" : "Intel";

	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++) {
		uint64_t value = event->written.field[f], max = event_field_max(f, event->vendor);

		if (value > max)
			flag_event(findings, CHECK_OUT_OF_RANGE, event, f,
				   "%s is %" PRIu64 " (0x%" PRIx64
				   "), above %s's limit of %" PRIu64,
				   event_field_name(f), value, value, vendor, max);
	}
}

static void check_event(const struct table_event *event, enum table_format format,
			struct lint_findings *findings)
{
	const uint64_t *value = event->written.field;

	check_ranges(event, findings);
	if (!*event->brief && format == TABLE_OPROFILE)
		flag_event(findings, CHECK_NAME_ONLY, event, FIELD_BRIEF,
			   "no description, which OProfile allows");
	else if (!*event->brief)
		flag_event(findings, CHECK_NO_DESCRIPTION, event, FIELD_BRIEF,
			   "no brief description");
	if (value[FIELD_INVERT] && !value[FIELD_CMASK])
		flag_event(
			findings, CHECK_INVERT_WITHOUT_CMASK, event, FIELD_INVERT,
			"invert is set with no counter mask, so there is no comparison to invert");
}

void lint_table(const struct event_table *table, struct lint_findings *findings)
{
	for (size_t i = 0; i < table->reader_findings.count; i++)
		lint_add_copy(findings, &table->reader_findings.items[i]);
	for (size_t i = 0; i < table->nr_events; i++)
		check_event(&table->events[i], table->format, findings);
	lint_architectural_events(table, findings);
	lint_port_numbers(table, findings);
	lint_thresholds(table, findings);
	lint_pairs(table, findings);
}
