/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds how the core events of two event tables differ, whatever the tables' formats. */
#ifndef VPMU_EVENTS_DIFF_H
#define VPMU_EVENTS_DIFF_H

#include "events/table.h"

enum change_kind {
	CHANGE_ADDED,
	CHANGE_REMOVED,
	CHANGE_RENAMED,
	CHANGE_REENCODED,
	CHANGE_REDESCRIBED,
	CHANGE_REASSIGNED,  /* the event may use other counters */
	CHANGE_REANNOTATED, /* an attribute, such as Errata, has changed */
	NR_CHANGE_KINDS,
};

struct event_change {
	enum change_kind kind;
	const struct table_event *old, *new; /* one is NULL for an added or a removed event */
	const char *key;		     /* the attribute, for CHANGE_REANNOTATED */
};

struct table_diff {
	struct event_change *changes; /* sorted by kind, then name; an event may have several */
	size_t nr_changes, nr_unchanged;
};

/* If @by_pmu is set, events of different PMUs of a hybrid CPU are never compared. */
struct table_diff diff_tables(const struct event_table *old, const struct event_table *new,
			      bool by_pmu);
/* Ignores a full stop at the end. */
bool descriptions_equal(const char *a, const char *b);
/* Returns the detailed description or, where the table has none, the brief one. */
const char *event_full_text(const struct table_event *event);

#endif
