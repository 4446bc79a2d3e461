/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the mistakes that show in an event table itself, with no CPU to try the events on. */
#ifndef VPMU_EVENTS_LINT_LINT_H
#define VPMU_EVENTS_LINT_LINT_H

#include "events/encoding.h"

/* Adds the findings of every check to table->findings, and returns those, by file and line. */
struct findings lint_table(struct event_table *table);
/* Returns the findings of @new that @old lacks, wherever in their files the events have moved. */
struct findings findings_added(struct findings old, struct findings new);

/* lint_table() calls these. */
void lint_architectural_events(struct event_table *table);
void lint_duplicates(struct event_table *table);
/* @seen starts empty, and is shared by all the events of the table. */
void lint_port_numbers(struct event_table *table, const struct table_event *event,
		       struct multimap *seen);
void lint_thresholds(struct event_table *table, const struct table_event *event);

/* Adds a finding on the line of one of @event's fields. */
#define flag_event(table, check, event, field, ...)                                         \
	add_finding(&(table)->findings, check, event_location(event, field), (event)->name, \
		    __VA_ARGS__)
/* Also points to that field of @other. @shared is the name, text or encoding that both have. */
#define flag_conflict(table, check, event, other, field, shared, ...)    \
	set_related(flag_event(table, check, event, field, __VA_ARGS__), \
		    event_location(other, field), shared)

#endif
