// SPDX-License-Identifier: GPL-2.0-only
/* Prints the JSON of "vpmu-check events". docs/using/events.md promises the names of its keys. */
#include <inttypes.h>

#include "cli/events.h"

#define EVENTS_FORMAT_VERSION 1

json_t *location_to_json(struct location where)
{
	if (!where.file)
		return json_null();
	return json_pack("{so si}", "file", json_text(where.file), "line", where.line);
}

static json_t *counter_set_to_json(uint32_t set)
{
	json_t *numbers;

	if (set == ANY_GP_COUNTER)
		return json_string("any");
	numbers = json_array();
	for (; set; set &= set - 1)
		json_array_append_new(numbers, json_integer(__builtin_ctz(set)));
	return numbers;
}

json_t *event_to_json(const struct table_event *event)
{
	json_t *object, *fields, *attributes, *where;
	const char *why_unusable;

	if (!event)
		return json_null();
	fields = json_object();
	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		json_object_set_new(fields, event_fields[f].name,
				    json_sprintf("0x%" PRIx64, event->encoding.field[f]));
	attributes = json_object();
	for_each_item(attribute, event->attributes, event->nr_attributes)
		json_object_set_new(attributes, attribute->key, json_string(attribute->value));
	where = json_object();
	for (enum event_field f = 0; f < NR_EVENT_FIELDS; f++)
		if (event->where[f].file)
			json_object_set_new(where, event_fields[f].name,
					    location_to_json(event->where[f]));
	why_unusable = why_unusable_in_kvm(event);

	object = json_pack("{ss ss}", "name", event->name, "pmu", event->pmu);
	/* What to program; what the table's file says; and what perf programs for this name. */
	json_object_set_new(object, "encoding", json_string(encoding_text(event->encoding)));
	json_object_set_new(object, "written", json_string(encoding_text(event->in_file)));
	json_object_set_new(object, "in_perf", json_string(encoding_text(encoding_in_perf(event))));
	json_object_set_new(object, "fields", fields);
	json_object_set_new(object, "selector", json_sprintf("0x%" PRIx64, event_selector(event)));
	json_object_set_new(object, "counters",
			    json_pack("{so so}", "gp", counter_set_to_json(event->counters.gp),
				      "fixed", counter_set_to_json(event->counters.fixed)));
	json_object_set_new(object, "guest",
			    json_pack("{sb ss?}", "usable", !why_unusable, "reason", why_unusable));
	json_object_set_new(object, "needs_pebs", json_boolean(event->needs_pebs));
	json_object_set_new(object, "needs_pair", json_boolean(needs_counter_pair(event)));
	json_object_set_new(object, "deprecated", json_boolean(event->deprecated));
	json_object_set_new(object, "brief", json_string(event->brief));
	json_object_set_new(object, "detail", json_string(event->detail));
	json_object_set_new(object, "attributes", attributes);
	json_object_set_new(object, "where", where);
	return object;
}

void print_events_json(json_t *object)
{
	json_t *document = json_pack("{si}", "format_version", EVENTS_FORMAT_VERSION);

	json_object_update_new(document, object);
	json_dumpf(document, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(document);
}

void print_table_json(const struct event_table *table, struct event_set events)
{
	static const char *const formats[] = {
		[TABLE_PERF] = "perf",
		[TABLE_PERFMON] = "perfmon",
		[TABLE_OPROFILE] = "oprofile",
	};
	json_t *array = json_array();

	for_each_item(event, events.events, events.count)
		json_array_append_new(array, event_to_json(*event));
	print_events_json(json_pack("{so ss ss so}", "table", json_text(table->path), "format",
				    formats[table->format], "vendor", vendor_name(table->vendor),
				    "events", array));
}
