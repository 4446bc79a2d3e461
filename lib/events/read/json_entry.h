/* SPDX-License-Identifier: GPL-2.0-only */
/* One object of a perf or perfmon table: an event, a metric, or a count of counters. */
#ifndef VPMU_EVENTS_READ_JSON_ENTRY_H
#define VPMU_EVENTS_READ_JSON_ENTRY_H

#include "events/read/json_file.h"
#include "events/table.h"

/* Adds the object to @table if it is an event. @path must belong to the table. */
bool read_json_entry(struct event_table *table, const char *path, json_t *object,
		     const struct json_place *place, char **error);

#endif
