// SPDX-License-Identifier: GPL-2.0-only
/* The options, loading and output that the subcommands of "events" share. */
#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/events.h"
#include "events/read/source.h"
#include "events/to_json.h"
#include "vpmu/cpuid.h"

void warn_of_left_out_events(const struct event_table *table)
{
	for (size_t i = 0; i < table->reader_findings.count; i++) {
		const struct lint_finding *note = &table->reader_findings.items[i];

		if (note->spoils_reading)
			complain("%s:%u: warning: %s", note->where.file, note->where.line,
				 note->message);
	}
}

static struct cpu_id host_cpu_id(void)
{
	unsigned int vendor[4] = { 0 }, unused;
	struct pmu_leaves leaves = { 0 };

	__cpuid(LEAF_VENDOR, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(LEAF_FEATURES, leaves.features.eax, unused, unused, unused);
	return cpu_id_make((const char *)vendor, cpuid_family(&leaves), cpuid_model(&leaves),
			   cpuid_stepping(&leaves));
}

const struct cpu_id *cpu_for_table(const char *path, const struct cpu_id *given)
{
	static struct cpu_id host;

	/* A single table may be another vendor's, so the host's CPU says nothing about it. */
	if (given || !is_table_tree(path))
		return given;
	host = host_cpu_id();
	return &host;
}

struct event_table *load_core_events(const char *path, const struct cpu_id *cpu, const char *pmu)
{
	char *error = NULL;
	struct event_table *table = event_table_load(path, cpu_for_table(path, cpu), &error);

	if (!table) {
		complain("%s", error);
		free(error);
		return NULL;
	}
	warn_of_left_out_events(table);
	if (pmu)
		event_table_keep_pmu(table, pmu);
	if (table->nr_events)
		return table;
	complain("%s: no core events%s", table->path, table->nr_uncore ? ", only uncore ones" : "");
	event_table_free(table);
	return NULL;
}

int print_event_name(const struct table_event *event)
{
	if (event_is_hybrid(event))
		return printf("%s/%s", event->pmu, event->name);
	return printf("%s", event->name);
}

void print_events_json(json_t *object)
{
	json_t *document = json_pack("{si}", "format_version", EVENTS_FORMAT_VERSION);

	json_object_update_new(document, object);
	json_dumpf(document, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(document);
}

void print_table_json(const struct event_table *table, json_t *events)
{
	print_events_json(json_pack("{so ss ss so}", "table", text_to_json(table->path), "format",
				    table_format_name(table->format), "vendor",
				    vendor_name(table->vendor), "events", events));
}
