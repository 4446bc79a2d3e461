/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the mistakes that show in an event table itself, with no CPU to try the events on. */
#ifndef VPMU_EVENTS_LINT_LINT_H
#define VPMU_EVENTS_LINT_LINT_H

#include "events/encoding.h"

/* Adds the findings of every check to table->findings, and returns those, by file and line. */
struct findings lint_table(struct event_table *table);
/* Returns the findings of @new that @old lacks, wherever in their files the events have moved. */
struct findings findings_added(struct findings old, struct findings new);

/* lint_table() calls these. The first checks the encodings of the architectural events. */
void lint_architectural_events(struct event_table *table);
/* Checks that a description names the same execution ports as the event's name and unit mask. */
void lint_port_numbers(struct event_table *table);
/* Checks that "at least 4" or the like in a description agrees with the counter mask. */
void lint_thresholds(struct event_table *table);
/* Looks for two events with the same name, encoding or description. */
void lint_duplicates(struct event_table *table);

/* Adds a finding on the line of one of @event's fields. */
#define flag_event(table, check, event, field, ...)                                         \
	add_finding(&(table)->findings, check, event_location(event, field), (event)->name, \
		    __VA_ARGS__)

#endif
