/* SPDX-License-Identifier: GPL-2.0-only */
/* The event table of one CPU model, in the same form whichever format it was read from. */
#ifndef VPMU_EVENTS_TABLE_H
#define VPMU_EVENTS_TABLE_H

#include "events/problems.h"
#include "vpmu/pmu.h"

#define MAX_TABLE_EVENTS     50000
#define MAX_EVENT_NAME_BYTES 255
#define ANY_GP_COUNTER	     UINT32_MAX

enum event_field {
	FIELD_CODE,
	FIELD_UMASK,
	FIELD_UMASK_EXT,
	FIELD_CMASK,
	FIELD_EDGE,
	FIELD_INVERT,
	FIELD_ANY_THREAD,
	FIELD_EQUAL,
	NR_SELECTOR_FIELDS,

	FIELD_MSR_INDEX = NR_SELECTOR_FIELDS, /* an extra register, such as MSR_OFFCORE_RSP_0 */
	FIELD_MSR_VALUE,
	NR_ENCODING_FIELDS,

	FIELD_NAME = NR_ENCODING_FIELDS,
	FIELD_BRIEF,
	FIELD_DETAIL,
	FIELD_COUNTERS,
	NR_EVENT_FIELDS,
};

/* A value that is too wide for its field is kept as it was written, for lint to report. */
struct event_encoding {
	uint64_t field[NR_ENCODING_FIELDS];
};

/* Bit N stands for counter N, counting from 0, even where the table counts from 1. */
struct event_counters {
	uint32_t gp; /* ANY_GP_COUNTER if the table sets no limit */
	uint32_t fixed;
};

/* A JSON key that no field holds in full, such as Errata or PEBS. */
struct event_attribute {
	const char *key, *value;
};

struct table_event {
	const char *name;
	const char *pmu; /* "cpu"; "cpu_atom" or the like on a hybrid CPU; or an uncore unit */
	const char *brief, *detail; /* the descriptions, or "" */
	enum vendor vendor;
	struct event_encoding in_file; /* as the table gives it */
	/* What to program: @in_file, except that a fixed counter's event gets perf's encoding. */
	struct event_encoding encoding;
	struct event_counters counters;
	bool is_core, needs_pebs, deprecated;
	bool is_default_mask; /* in OProfile, this is NAME.MASK and NAME alone also means it */
	struct event_attribute *attributes;
	size_t nr_attributes;
	struct location where[NR_EVENT_FIELDS]; /* .file is NULL for a field that is left out */
};

struct event_set {
	const struct table_event **events;
	size_t count;
};

enum table_format {
	TABLE_PERF,
	TABLE_PERFMON,
	TABLE_OPROFILE,
};

/* Some old Intel PMUs do not have the architectural events that the SDM describes. */
enum pmu_generation {
	PMU_ARCHITECTURAL,
	PMU_P6,	      /* Pentium Pro to Pentium M came before architectural events */
	PMU_NETBURST, /* the Pentium 4 has no event select registers */
	PMU_NEHALEM,  /* Nehalem and Westmere have their own unit masks for those events */
};

struct event_table {
	const char *path; /* the model's folder or file */
	enum table_format format;
	enum vendor vendor;
	enum pmu_generation generation;
	bool whole_model;	    /* false if only one of the model's files was read */
	bool is_hybrid;		    /* its events are for several kinds of core */
	bool lists_counters;	    /* AMD's tables do not, nor did Linux's for Intel for a while */
	struct table_event *events; /* the core events, in the order of the files */
	size_t nr_events;
	struct table_event *uncore; /* these have only their name, pmu and where */
	size_t nr_uncore;
	struct multimap *by_name; /* index_by_name() of the core events */
	struct findings findings; /* from the reader, and then from lint_table() */
};

/* Returns @name in lower case with "_" for "." and ":", since the formats differ in these. */
char *normalize_event_name(const char *name);
/*
 * Names a test case "@test.@event", in [a-z0-9_.-]. @used holds the names so far. KTAP turns "."
 * into "_", so a name that would then repeat an earlier one ends in "-2", "-3" and so on.
 */
char *unique_case_name(struct multimap *used, const char *test, const char *event);
/* Maps each normalized name to the events that have it. */
struct multimap *index_by_name(const struct table_event *events, size_t count);
/* Returns the events in @index whose normalized name is that of @name, in the table's order. */
struct event_set events_in_index(const struct multimap *index, const char *name);
/* Returns the core events named @name, or failing that, those with its normalized name. */
struct event_set find_events(const struct event_table *table, const char *name);
/* Returns the first event that find_events() gives, or NULL. */
const struct table_event *find_event(const struct event_table *table, const char *name);

/* Returns the place of @field or, if the table leaves that field out, of the event's name. */
struct location event_location(const struct table_event *event, enum event_field field);
/* Returns NULL if @event has no such attribute. */
const char *event_attribute(const struct table_event *event, const char *key);
bool is_hybrid_pmu(const char *pmu);

#endif
