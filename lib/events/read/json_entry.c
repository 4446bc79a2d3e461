// SPDX-License-Identifier: GPL-2.0-only
#include "events/read/json_entry.h"

#include <stdlib.h>
#include <string.h>

#include "events/read/reader.h"
#include "events/text.h"

#define MAX_FIXED_COUNTER 31
#define PEBS_REQUIRED	  2
#define EXT_SEL_SHIFT	  8

enum key_role {
	/* Below this, a role is the enum event_field that the key fills. */
	KEY_PEBS = NR_EVENT_FIELDS,
	KEY_DEPRECATED,
	KEY_EXT_SEL,
};

static const struct key {
	const char *name;
	int role;
} keys[] = {
	{ "EventCode", FIELD_CODE },
	{ "UMask", FIELD_UMASK },
	{ "UMaskExt", FIELD_UMASK_EXT },
	{ "CounterMask", FIELD_CMASK },
	{ "EdgeDetect", FIELD_EDGE },
	{ "Invert", FIELD_INVERT },
	{ "AnyThread", FIELD_ANY_THREAD },
	{ "Equal", FIELD_EQUAL },
	{ "MSRIndex", FIELD_MSR_INDEX },
	{ "MSRValue", FIELD_MSR_VALUE },
	{ "EventName", FIELD_NAME },
	{ "BriefDescription", FIELD_BRIEF },
	{ "PublicDescription", FIELD_DETAIL },
	{ "Counter", FIELD_COUNTERS },
	{ "PEBS", KEY_PEBS },
	{ "Deprecated", KEY_DEPRECATED },
	{ "ExtSel", KEY_EXT_SEL },
};

/* The rest of what jevents.py and perfmon's core and uncore tables know. */
static const char *const ignored_keys[] = {
	"AggregationMode",
	"ArchStdEvent",
	"CollectPEBSRecord",
	"Compat",
	"ConfigCode",
	"CounterHTOff",
	"CounterType",
	"CountersNumFixed",
	"CountersNumGeneric",
	"Data_LA",
	"DefaultMetricgroupName",
	"ELLC",
	"EVENT_STATUS",
	"EnAllCores",
	"EnAllSlices",
	"Errata",
	"EventidCode",
	"Experimental",
	"FCMask",
	"FILTER_VALUE",
	"Filter",
	"L1_Hit_Indication",
	"MetricConstraint",
	"MetricExpr",
	"MetricGroup",
	"MetricName",
	"MetricThreshold",
	"MetricgroupNoGroup",
	"NodeType",
	"Offcore",
	"PDIR_COUNTER",
	"PDISTCounter",
	"PEBScounters",
	"PRECISE_STORE",
	"PerPkg",
	"PortMask",
	"Precise",
	"RdWrMask",
	"SampleAfterValue",
	"ScaleUnit",
	"SliceId",
	"Speculative",
	"TakenAlone",
	"ThreadMask",
	"Unit",
};

struct entry {
	struct event_table *table;
	struct table_event event;
	uint64_t ext_sel;
	char **error;
};

static const struct key *find_key(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!strcmp(keys[i].name, name))
			return &keys[i];
	return NULL;
}

static bool is_ignored_key(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(ignored_keys); i++)
		if (!strcmp(ignored_keys[i], name))
			return true;
	return false;
}

/* A list stands for its first number, as it does to perf. */
static bool parse_first_number(const char *text, uint64_t *first)
{
	char *copy = xstrdup(text), *rest = copy;
	bool ok = parse_table_number(tidy_text(strsep(&rest, ",")), 10, first);
	uint64_t other;

	while (ok && rest)
		ok = parse_table_number(tidy_text(strsep(&rest, ",")), 10, &other);
	free(copy);
	return ok;
}

static bool parse_counters(const char *text, struct event_counters *counters)
{
	const char *fixed = after_prefix(text, "Fixed counter ");
	uint64_t number;

	*counters = (struct event_counters){ 0 };
	if (!fixed)
		return parse_counter_list(text, counters);
	if (!parse_table_number(fixed, 10, &number) || number > MAX_FIXED_COUNTER)
		return false;
	counters->fixed = 1U << number;
	return true;
}

static bool set_number(struct entry *entry, const struct key *key, const char *text,
		       struct location where)
{
	uint64_t number;

	if (!parse_first_number(text, &number))
		return fail_at(
			entry->error, where,
			"%s is \"%.40s\", not a 64-bit number in decimal, or in hex after 0x",
			key->name, text);
	if (key->role == KEY_PEBS)
		entry->event.needs_pebs = number == PEBS_REQUIRED;
	else if (key->role == KEY_DEPRECATED)
		entry->event.deprecated = number;
	else if (key->role == KEY_EXT_SEL)
		entry->ext_sel = number;
	else
		entry->event.written.field[key->role] = number;
	return true;
}

static bool set_field(struct entry *entry, const struct key *key, const char *text,
		      struct location where)
{
	switch (key->role) {
	case FIELD_BRIEF:
		entry->event.brief = table_own_string(entry->table, xstrdup(text));
		return true;
	case FIELD_DETAIL:
		entry->event.detail = table_own_string(entry->table, xstrdup(text));
		return true;
	case FIELD_COUNTERS:
		return parse_counters(text, &entry->event.counters) ||
		       fail_at(entry->error, where,
			       "Counter is \"%.40s\", not like \"0,1,2,3\" or \"Fixed counter 1\"",
			       text);
	default:
		return set_number(entry, key, text, where);
	}
}

static bool read_value(struct entry *entry, const struct key *key, json_t *value,
		       struct location where)
{
	char *text;
	bool ok;

	if (json_is_string(value)) {
		text = tidy_text(xstrdup(json_string_value(value)));
	} else if (json_is_integer(value)) {
		text = xasprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
		lint_add(&entry->table->reader_findings, CHECK_BAD_VALUE, where, entry->event.name,
			 "%s is a number, but perf reads only strings", key->name);
	} else {
		return fail_at(entry->error, where, "%s must be a string", key->name);
	}
	ok = set_field(entry, key, text, where);
	free(text);
	return ok;
}

static bool read_member(struct entry *entry, bool core, const char *name, json_t *value,
			struct location where)
{
	const struct key *key = find_key(name);

	if (!json_is_string(value) && (!strcmp(name, "EventName") || !strcmp(name, "Unit")))
		return fail_at(entry->error, where, "%s must be a string", name);
	if (!key) {
		if (!is_ignored_key(name))
			lint_add(&entry->table->reader_findings, CHECK_UNKNOWN_KEY, where,
				 entry->event.name, "unknown key \"%.60s\"", name);
		return true;
	}
	if (key->role < NR_EVENT_FIELDS)
		entry->event.where[key->role] = where;
	if (!core || key->role == FIELD_NAME)
		return true;
	return read_value(entry, key, value, where);
}

/* For the two keys that decide how to read the others. */
static const char *read_ahead(struct event_table *table, json_t *object, const char *key,
			      const char *fallback)
{
	char *text = xstrdup(json_string_value(json_object_get(object, key)));

	return text && *table_own_string(table, tidy_text(text)) ? text : fallback;
}

static bool needs_no_event_name(json_t *object)
{
	return json_object_get(object, "MetricName") || json_object_get(object, "ArchStdEvent") ||
	       json_object_get(object, "CountersNumGeneric");
}

bool read_json_entry(struct event_table *table, const char *path, json_t *object,
		     const struct json_place *place, char **error)
{
	struct entry entry = {
		.table = table,
		.event = { .brief = "", .detail = "", .counters.gp = ANY_GP_COUNTER },
		.error = error,
	};
	struct table_event *event = &entry.event;
	struct location start = { path, place->line };
	const char *key;
	json_t *value;
	bool core;

	if (!json_is_object(object))
		return fail_at(error, start, "an event must be a JSON object");
	event->name = read_ahead(table, object, "EventName", NULL);
	event->pmu = read_ahead(table, object, "Unit", "cpu");
	core = event->name && (!strcmp(event->pmu, "cpu") || event_is_hybrid(event));

	place = first_child(place);
	json_object_foreach(object, key, value) {
		if (!read_member(&entry, core, key, value, (struct location){ path, place->line }))
			return false;
		place = next_sibling(place);
	}
	/* Without its register, a value means nothing. */
	if (!event->written.field[FIELD_MSR_INDEX])
		event->written.field[FIELD_MSR_VALUE] = 0;
	event->written.field[FIELD_CODE] |= entry.ext_sel << EXT_SEL_SHIFT;

	if (event->name)
		return table_add_event(table, event, core, error);
	if (!needs_no_event_name(object))
		lint_add(&table->reader_findings, CHECK_NO_NAME, start, NULL,
			 "this entry has no EventName, so it is left out");
	return true;
}
