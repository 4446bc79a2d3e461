/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the subcommands of "vpmu-check events" share. Callers never free a table: its memory belongs
 * to the process-wide allocator in util/pool.h.
 */
#ifndef VPMU_CLI_EVENTS_H
#define VPMU_CLI_EVENTS_H

#include "cli/options.h"
#include "events/encoding.h"
#include "events/read/source.h"
#include "results/store.h"

/* Loads a table as --pmu asks, and warns on standard error of anything that may be misread. */
struct event_table *load_and_warn(const struct table_model *model, const struct arguments *args);
/* Also finds the table at @path as --cpu-id asks, and refuses one that has no core events. */
struct event_table *load_core_events(const char *path, const struct arguments *args);

/* Returns the event's name, as "cpu_atom/NAME" on a hybrid CPU. */
const char *full_event_name(const struct table_event *event);
/* Says whether a KVM guest can use the event: "yes", with any condition; or "no: " and why. */
const char *guest_use_text(const struct table_event *event);

/* These two return JSON's null if there is no such place or event. */
json_t *location_to_json(struct location where);
json_t *event_to_json(const struct table_event *event);
/* Prints @object, with a format_version first, and releases it. */
void print_events_json(json_t *object);
/* Prints what "list" and "show" give as JSON. */
void print_table_json(const struct event_table *table, struct event_set events);

#endif
