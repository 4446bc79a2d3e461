/* SPDX-License-Identifier: GPL-2.0-only */
/* The loading and output that the subcommands of "vpmu-check events" share. */
#ifndef VPMU_CLI_EVENTS_H
#define VPMU_CLI_EVENTS_H

#include <jansson.h>

#include "cli/options.h"
#include "events/read/cpu_id.h"
#include "events/table.h"

/* @given if not NULL; otherwise the host's CPU for a tree, and NULL for any other table. */
const struct cpu_id *cpu_for_table(const char *path, const struct cpu_id *given);
/* Complains and returns NULL unless the table has core events. @cpu and @pmu may be NULL. */
struct event_table *load_core_events(const char *path, const struct cpu_id *cpu, const char *pmu);
/* Says on standard error what the table's reader had to leave out. */
void warn_of_left_out_events(const struct event_table *table);

/* The name, as "cpu_atom/NAME" on a hybrid. Returns the number of characters printed. */
int print_event_name(const struct table_event *event);
/* Prints @object, with a format_version first, and releases it. */
void print_events_json(json_t *object);
/* Takes @events, the result of list or show. */
void print_table_json(const struct event_table *table, json_t *events);

#endif
