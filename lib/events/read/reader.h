/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of each format of event table share. They call throw_at() on any error. */
#ifndef VPMU_EVENTS_READ_READER_H
#define VPMU_EVENTS_READ_READER_H

#include "events/encoding.h"
#include "events/read/files.h"

#define NOT_X86 "not an x86 table: "

void table_add_event(struct event_table *table, struct table_event event);
/* Parses "0,1,2,3" into @counters. Intel numbers fixed counter N as 32 + N. */
bool parse_counter_list(const char *text, struct event_counters *counters);

/* Reads the folder table->path, and guesses table->vendor if that is unknown. */
void read_oprofile_table(struct event_table *table);
/* Adds the events of a JSON file, or of a folder of them. Those with no Unit belong to @pmu. */
void read_json_events(struct event_table *table, const char *path, const char *pmu);
/*
 * Splits 16-bit umasks, numbers fixed counters from 0, and encodes their events as perf does. Call
 * this once all of an Intel table's JSON files have been read.
 */
void apply_intel_conventions(struct event_table *table);

/*
 * Reads one entry of a file's array: an event, a metric, or the number of a PMU's counters.
 * @reported_keys holds the file's unknown keys that already have a finding.
 */
void read_json_entry(struct event_table *table, const struct json_node *node,
		     const char *default_pmu, struct multimap *reported_keys);

enum key_role {
	KEY_FIELD,	  /* it gives one enum event_field */
	KEY_UNIT,	  /* it names the PMU */
	KEY_SELECTOR,	  /* it gives the whole of perf's raw config */
	KEY_EXT_SEL,	  /* it gives the event code's bits from 8 up */
	KEY_ATTRIBUTE,	  /* it says something of the event, but not how to encode it */
	KEY_COUNTER_LIST, /* it is an attribute that lists counters, so "0" does not mean none */
	KEY_OTHER_PMU,	  /* it is part of the encoding of an uncore or a legacy perf event */
	KEY_OTHER_ARCH,	  /* only the tables of other architectures have it */
};

struct json_key {
	const char *name;
	enum key_role role;
	enum event_field field; /* for KEY_FIELD */
	const char *same_as;	/* for a second spelling of a key, the usual one */
};

/* Returns the key in its usual spelling. An unknown key's name is NULL. */
struct json_key find_json_key(const char *name);
/* Returns the key that @entry lacks and that @name is a typo for; or NULL if @name looks new. */
const char *misspelt_json_key(const char *name, json_t *entry);

#endif
