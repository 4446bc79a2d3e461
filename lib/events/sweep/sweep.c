// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plans a sweep: names one test case for each event of a vendor's table, and keeps those that the
 * user's globs select. It also finds what would keep this host from running them.
 */
#include "events/sweep/sweep.h"

#include <errno.h>
#include <unistd.h>

#include "vpmu/perf.h"

static const struct obstacle other_vendors_table = {
	.id = "other-vendors-table",
	.cause = "The table is for another vendor's CPUs than this host's.",
	.remedy = "Name this CPU's table, or a tree of tables and no --cpu-id.",
};

static const struct obstacle perf_refused = {
	.id = "perf-refused",
	.cause =
		"This user may not call perf_event_open, so the host has no counts to compare with.",
	.remedy = "Either " PERF_REMEDY ". In a container, allow the system call too.",
};

const char *sweep_plan(struct sweep *sweep, char *const *globs, size_t nr_globs)
{
	struct filter_list *list = sweep->list;
	/* A counter of NR_COUNTER_BITS means none: the test picks one that suits the event. */
	struct planned_case c = { .test = &sweep_count_test,
				  .counter.bit = NR_COUNTER_BITS,
				  .cpu = ANY_CPU };
	const char **lower_globs = pool_alloc(nr_globs, sizeof(char *));
	bool *glob_matched = pool_alloc(nr_globs, sizeof(bool));
	struct multimap *names = pool_map();

	for (size_t g = 0; g < nr_globs; g++)
		lower_globs[g] = lower_case(pool_strdup(globs[g]));
	if (list) {
		build_filter(list, sweep->table);
		sweep->list_results = check_filter_list(list);
		sweep->nr_list_results = 1 + list->nr_entries;
		c.test = &sweep_filter_test;
		c.args.needs = list->is_masked ? NEEDS_MASKED_FILTER : 0;
	}
	for (size_t i = 0; i < (list ? list->nr_events : sweep->table->nr_events); i++) {
		const struct table_event *event =
			list ? list->events[i].event : &sweep->table->events[i];
		/* Every event is named, so that a case's name does not depend on the globs. */
		const char *name = unique_case_name(names, c.test->name, event->name);
		const char *event_name = lower_case(pool_strdup(event->name));
		bool selected = !nr_globs;

		for (size_t g = 0; g < nr_globs; g++)
			if (glob_selects(lower_globs[g], event_name) ||
			    glob_selects(globs[g], name))
				selected = glob_matched[g] = true;
		if (!selected)
			continue;
		c.name = xstrdup(name);
		c.args.row = list ? (const void *)&list->events[i] : event;
		plan_add(&sweep->plan, &c);
	}
	for (size_t g = 0; g < nr_globs; g++) {
		for_each_item(result, sweep->list_results, sweep->nr_list_results)
			glob_matched[g] = glob_matched[g] || glob_selects(globs[g], result->name);
		if (!glob_matched[g])
			return globs[g];
	}
	return NULL;
}

static bool perf_is_refused(const struct host *host)
{
	int fd = perf_open_pinned(pmu_event_code(&host->hardware, EVENT_INSTRUCTIONS));

	if (fd < 0)
		return errno == EACCES || errno == EPERM || errno == ENOSYS;
	close(fd);
	return false;
}

const struct obstacle *sweep_find_obstacle(const struct sweep *sweep, const struct host *host)
{
	if ((sweep->table->vendor == VENDOR_AMD) != (host->cpu.vendor == VENDOR_AMD))
		return &other_vendors_table;
	return !sweep->list && perf_is_refused(host) ? &perf_refused : NULL;
}
