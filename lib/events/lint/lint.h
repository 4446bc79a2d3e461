/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the mistakes that show in a table itself, with no CPU to try it on. */
#ifndef VPMU_EVENTS_LINT_LINT_H
#define VPMU_EVENTS_LINT_LINT_H

#include "events/table.h"

/* Adds the findings of every check to @findings, in no particular order. */
void lint_table(const struct event_table *table, struct lint_findings *findings);

/* The groups of checks that have a file of their own. */
void lint_architectural_events(const struct event_table *table, struct lint_findings *findings);
void lint_port_numbers(const struct event_table *table, struct lint_findings *findings);
void lint_thresholds(const struct event_table *table, struct lint_findings *findings);
void lint_pairs(const struct event_table *table, struct lint_findings *findings);

/* A finding on the line of one of @event's fields. */
#define flag_event(findings, check, event, field, ...) \
	lint_add(findings, check, event_location(event, field), (event)->name, __VA_ARGS__)

#endif
