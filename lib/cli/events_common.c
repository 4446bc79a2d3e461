// SPDX-License-Identifier: GPL-2.0-only
/* Loads event tables and describes their events, for the subcommands of "vpmu-check events". */
#include "cli/events.h"

struct event_table *load_and_warn(const struct table_model *model, const struct arguments *args)
{
	struct event_table *table = load_event_table(model, args->pmu);

	for_each_item(finding, table->findings.items, table->findings.count)
		if (finding->may_be_misread)
			complain("%s:%u: warning: %s", finding->where.file, finding->where.line,
				 finding->message);
	return table;
}

struct event_table *load_core_events(const char *path, const struct arguments *args)
{
	struct event_table *table = load_and_warn(find_table_model(path, args->cpu_id), args);

	if (!table->nr_events)
		throw_at(whole_file(table->path), "no core events%s",
			 table->nr_uncore ? ", only uncore ones" : "");
	return table;
}

const char *full_event_name(const struct table_event *event)
{
	return is_hybrid_pmu(event->pmu) ? pool_printf("%s/%s", event->pmu, event->name) :
					   event->name;
}

const char *guest_use_text(const struct table_event *event)
{
	const char *why_unusable = why_unusable_in_kvm(event);

	if (why_unusable)
		return pool_printf("no: %s", why_unusable);
	return needs_counter_pair(event) ? "yes, but on Zen it takes a pair of counters" : "yes";
}
