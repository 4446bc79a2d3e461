/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of all formats share, and how source.c calls them. */
#ifndef VPMU_EVENTS_READ_READER_H
#define VPMU_EVENTS_READ_READER_H

#include "events/table.h"

/* Returns @text, which the table will free. */
char *table_own_string(struct event_table *table, char *text);
/* Copies @event, unless that breaks a limit. */
bool table_add_event(struct event_table *table, const struct table_event *event, bool core,
		     char **error);

/*
 * Each reads table->path, and guesses table->vendor by the contents if it is unknown.
 * The first takes a file or a folder; the second, a folder.
 */
bool read_json_table(struct event_table *table, char **error);
bool read_oprofile_table(struct event_table *table, char **error);
bool folder_has_json(const char *path);

/* Adds "0,1,2,3" to @counters. Intel numbers fixed counter N as 32 + N. */
bool parse_counter_list(const char *text, struct event_counters *counters);
/* Applies the conventions of Intel's JSON tables, once the whole table has been read. */
void apply_intel_conventions(struct event_table *table);

#endif
