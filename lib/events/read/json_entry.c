// SPDX-License-Identifier: GPL-2.0-only
/* Reads one entry of perf's or Intel's JSON into an event, and reports odd keys and values. */
#include <ctype.h>
#include <inttypes.h>

#include "events/read/reader.h"
#include "util/buffer.h"

#define MAX_FIXED_COUNTER 31
#define MAX_ENTRY_KEYS	  256
#define EXT_SEL_SHIFT	  8 /* ExtSel gives the bits of the event code from 8 up */

struct entry {
	struct findings *findings;
	struct multimap *reported_keys; /* the file's unknown keys that already have a finding */
	json_t *object;
	struct table_event event;
	uint64_t selector, ext_sel; /* the values of ConfigCode and ExtSel */
};

/* perfmon gives every event every key, with one of these values where Linux leaves the key out. */
static bool says_none(const char *text, enum key_role role)
{
	uint64_t number;

	return is_one_of(text, "", "na", "null", "none", "false") ||
	       (role != KEY_COUNTER_LIST && parse_table_number(text, 10, &number) && !number);
}

static void add_attribute(struct table_event *event, const char *key, const char *text)
{
	pool_append(event->attributes, event->nr_attributes, (struct event_attribute){ key, text });
}

/* As in perf, "0xb7,0xbb" stands for its first number. The whole list becomes an attribute. */
static bool parse_numbers(struct table_event *event, const char *key, const char *text,
			  uint64_t *first)
{
	struct buffer list;
	uint64_t other;
	char *rest;
	bool ok;

	if (!strchr(text, ','))
		return parse_table_number(text, 10, first);
	rest = pool_strdup(text);
	ok = parse_table_number(tidy_text(strsep(&rest, ",")), 10, first);
	fprintf(buffer_open(&list), "0x%02" PRIx64, *first);
	while (ok && rest && (ok = parse_table_number(tidy_text(strsep(&rest, ",")), 10, &other)))
		fprintf(list.file, ",0x%02" PRIx64, other);
	add_attribute(event, key, pool_text(buffer_close(&list)));
	return ok;
}

static struct event_counters parse_counters(const char *text, struct location where)
{
	const char *fixed = after_prefix(text, "Fixed counter ");
	struct event_counters counters = { 0 };
	uint64_t number;

	if (fixed && parse_table_number(fixed, 10, &number) && number <= MAX_FIXED_COUNTER)
		counters.fixed = 1U << number;
	else if (!parse_counter_list(text, &counters))
		throw_at(where, "Counter is \"%.40s\", not like \"0,1,2,3\" or \"Fixed counter 1\"",
			 text);
	return counters;
}

static void read_field(struct entry *entry, struct json_key key, const struct json_node *member)
{
	const char *text = json_value_text(member->value);
	struct table_event *event = &entry->event;
	uint64_t *number = key.role == KEY_SELECTOR ? &entry->selector : &entry->ext_sel;

	if (!json_is_string(member->value) && !json_is_integer(member->value))
		throw_at(member->where, "%s must be a string", member->key);
	if (key.field == FIELD_BRIEF)
		event->brief = text;
	else if (key.field == FIELD_DETAIL)
		event->detail = text;
	else if (key.field == FIELD_COUNTERS)
		event->counters = parse_counters(text, member->where);
	else if (!parse_numbers(event, key.name, text,
				key.role == KEY_FIELD ? &event->in_file.field[key.field] : number))
		throw_at(member->where,
			 "%s is \"%.40s\", not a 64-bit number in decimal, or in hex after 0x",
			 member->key, text);
}

static void read_attribute(struct entry *entry, struct json_key key, const struct json_node *member)
{
	const char *text = json_value_text(member->value);

	if (says_none(text, key.role))
		return;
	add_attribute(&entry->event, key.name, text);
	if (key.role == KEY_OTHER_PMU)
		add_warning(entry->findings, "left-out", member->where, entry->event.name,
			    "%s is no part of an x86 core event, so the encoding leaves it out",
			    key.name);
}

static void read_unknown_key(struct entry *entry, const struct json_node *member)
{
	const char *meant = misspelt_json_key(member->key, entry->object);
	const char *text = json_value_text(member->value);
	bool has_value = entry->event.is_core && !says_none(text, KEY_ATTRIBUTE);
	/* Any value but a sentence or a fraction may be part of the encoding. */
	bool may_be_encoding = has_value && !json_is_real(member->value) &&
			       (isdigit((unsigned char)*text) || !strchr(text, ' '));
	struct finding *finding;

	if (has_value)
		add_attribute(&entry->event, tidy_text(pool_strdup(member->key)), text);
	if (meant) {
		add_finding(entry->findings, "unknown-key", member->where, entry->event.name,
			    "unknown key \"%.60s\"; is it %s?", member->key, meant)
			->may_be_misread = may_be_encoding;
		return;
	}
	/* A table that adds a key often gives it to every event, so only the first is reported. */
	if (multimap_claim(entry->reported_keys, pool_printf("%d%s", may_be_encoding, member->key),
			   entry))
		return;
	finding = add_finding(
		entry->findings, "new-key", member->where, entry->event.name,
		"the key \"%.60s\" is new%s", member->key,
		may_be_encoding ?
			"; if it is part of the encoding, the events that set it are misread" :
			"");
	finding->may_be_misread = may_be_encoding;
	/* "lint --against" matches findings by ->shared, whichever event has the key first. */
	finding->shared = finding->message;
}

static void read_member(struct entry *entry, const struct json_node *member)
{
	struct json_key key = find_json_key(member->key);
	const json_t *usual;

	if (!key.name) {
		read_unknown_key(entry, member);
		return;
	}
	if (key.role == KEY_OTHER_ARCH)
		throw_at(member->where, NOT_X86 "only other architectures have %s", key.name);
	usual = strcmp(key.name, member->key) ? json_object_get(entry->object, key.name) : NULL;
	if (usual && !json_equal(usual, member->value))
		throw_at(member->where, "%s is another name for %s, but their values differ",
			 member->key, key.name);
	if (key.role == KEY_FIELD)
		entry->event.where[key.field] = member->where;
	/* read_json_entry() has taken the unit and the name already. */
	if (key.role == KEY_UNIT || key.field == FIELD_NAME) {
		if (!json_is_string(member->value))
			throw_at(member->where, "%s must be a string", member->key);
	} else if (entry->event.is_core) {
		if (json_is_integer(member->value) && !after_prefix(key.name, "RetirementLatency"))
			add_finding(entry->findings, "bad-value", member->where, entry->event.name,
				    "%s is a number, but perf reads only strings", member->key);
		if (key.role == KEY_FIELD || key.role == KEY_SELECTOR || key.role == KEY_EXT_SEL)
			read_field(entry, key, member);
		else
			read_attribute(entry, key, member);
	}
}

static bool attribute_is(const struct table_event *event, const char *key, const char *value)
{
	return !strcasecmp(event_attribute(event, key) ?: "", value);
}

/* Applies the keys that change the meaning of other keys, once all have been read. */
static void combine_keys(struct entry *entry)
{
	struct event_encoding whole = encoding_of_selector(entry->selector);
	struct table_event *event = &entry->event;
	struct event_counters *counters = &event->counters;
	uint64_t *field = event->in_file.field;

	field[FIELD_CODE] |= entry->ext_sel << EXT_SEL_SHIFT;
	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		field[f] |= whole.field[f];
	/* An MSRValue means nothing without an MSRIndex. */
	if (!field[FIELD_MSR_INDEX])
		field[FIELD_MSR_VALUE] = 0;

	event->deprecated = event_attribute(event, "Deprecated");
	/* These values mean that the event can be used only with PEBS. */
	event->needs_pebs =
		attribute_is(event, "PEBS", "2") || attribute_is(event, "CollectPEBSRecord", "3");
	if (counters->gp == ANY_GP_COUNTER)
		return;
	if (attribute_is(event, "CounterType", "FIXED"))
		*counters = (struct event_counters){ .fixed = counters->fixed | counters->gp };
	/* Each counter has its own unit mask and MSR here. Keep the first, to suit the encoding. */
	if (attribute_is(event, "ProgrammingRestriction", "MSRIndex-UMask-Counter")) {
		add_attribute(event, "Counter", counters_text(*counters));
		counters->gp &= -counters->gp;
	}
}

static const char *string_member(const json_t *object, const char *key, const char *fallback)
{
	const json_t *value = json_object_get(object, key);
	const char *text = json_is_string(value) ? json_value_text(value) : "";

	return *text ? text : fallback;
}

void read_json_entry(struct event_table *table, const struct json_node *node,
		     const char *default_pmu, struct multimap *reported_keys)
{
	struct entry entry = {
		.reported_keys = reported_keys,
		.findings = &table->findings,
		.object = node->value,
		.event = { .brief = "", .detail = "", .counters.gp = ANY_GP_COUNTER },
	};
	struct table_event *event = &entry.event;

	if (!json_is_object(node->value))
		throw_at(node->where, "an event must be a JSON object");
	if (node->nr_children > MAX_ENTRY_KEYS)
		throw_at(node->where, "more than the limit of %d keys", MAX_ENTRY_KEYS);
	/* These two keys decide how to read the others. */
	event->name = string_member(node->value, "EventName", NULL);
	event->pmu = string_member(node->value, "Unit", default_pmu);
	event->is_core = event->name && (!strcmp(event->pmu, "cpu") || is_hybrid_pmu(event->pmu));

	for_each_item(member, node->children, node->nr_children)
		read_member(&entry, member);
	if (event->is_core)
		combine_keys(&entry);
	if (event->name)
		table_add_event(table, *event);
	else if (!json_object_get(node->value, "MetricName") &&
		 !json_object_get(node->value, "CountersNumGeneric"))
		add_warning(entry.findings, "no-name", node->where, NULL,
			    "this entry has no EventName, so it is left out");
}
