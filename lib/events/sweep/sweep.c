// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/sweep.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "events/sweep/case_names.h"
#include "events/sweep/list_check.h"
#include "events/text.h"
#include "vpmu/perf.h"

static const struct obstacle other_vendors_table = {
	"other-vendors-table", false, "The table is for another vendor's CPUs than this host's.",
	"Name this CPU's table, or a tree of tables and no --cpu-id."
};

static const struct obstacle perf_refused = {
	"perf-refused", false,
	"This user may not call perf_event_open, so the host has no counts to compare with.",
	"Either " PERF_REMEDY ". In a container, allow the system call too."
};

static bool selects_event(const char *glob, const char *case_name, const struct table_event *event)
{
	char *lower_glob = lower_case(xstrdup(glob)), *name = lower_case(xstrdup(event->name));
	bool selects = glob_selects(lower_glob, name) || glob_selects(glob, case_name);

	free(lower_glob);
	free(name);
	return selects;
}

/* Marks in @used each glob that selects the event. */
static bool is_selected(const struct selection *selection, const char *case_name,
			const struct table_event *event, bool *used)
{
	bool selected = !selection->nr_globs;

	for (size_t i = 0; i < selection->nr_globs; i++)
		if (selects_event(selection->globs[i], case_name, event))
			selected = used[i] = true;
	return selected;
}

/* Names every event, selected or not, so that a case's name does not depend on the globs. */
static void plan_events(struct sweep *sweep, const struct selection *selection, bool *used)
{
	const struct test *test = sweep->file ? &sweep_filter_test : &sweep_count_test;
	size_t count = sweep->file ? sweep->list.nr_events : sweep->table->nr_events;
	bool is_masked = sweep->file && sweep->file->is_masked;
	struct case_namer namer = { 0 };

	sweep->rows = xcalloc(count, sizeof(*sweep->rows));
	for (size_t i = 0; i < count; i++) {
		const struct listed_event *listed = sweep->file ? &sweep->list.events[i] : NULL;
		const struct table_event *event =
			listed ? &listed->event : &sweep->table->events[i];
		struct planned_case c = { .test = test,
					  .name = case_name_for(&namer, test->name, event->name),
					  .counter.bit = NR_COUNTER_BITS,
					  .args.row = &sweep->rows[i],
					  .args.needs = is_masked ? NEEDS_MASKED_FILTER : 0,
					  .cpu = ANY_CPU };

		sweep->rows[i] = (struct sweep_case){ event, &sweep->list, listed };
		if (is_selected(selection, c.name, event, used))
			plan_add(&sweep->plan, &c);
		else
			free(c.name);
	}
	case_namer_release(&namer);
}

static bool selects_list_verdict(const struct sweep *sweep, const char *glob)
{
	for (size_t i = 0; i < sweep->list_verdicts.nr_cases; i++)
		if (glob_selects(glob, sweep->list_verdicts.cases[i].name))
			return true;
	return false;
}

const char *sweep_plan(struct sweep *sweep, const struct event_table *table,
		       const struct list_file *file, const struct selection *selection)
{
	bool *used = xcalloc(selection->nr_globs, sizeof(*used));
	const char *unused = NULL;

	*sweep = (struct sweep){ .table = table, .file = file };
	if (file) {
		kvm_list_build(&sweep->list, file, table);
		check_list(&sweep->list, &sweep->list_verdicts);
	}
	plan_events(sweep, selection, used);
	for (size_t i = 0; i < selection->nr_globs && !unused; i++)
		if (!used[i] && !selects_list_verdict(sweep, selection->globs[i]))
			unused = selection->globs[i];
	free(used);
	return unused;
}

void sweep_release(struct sweep *sweep)
{
	plan_free(&sweep->plan);
	free(sweep->rows);
	run_result_free(&sweep->list_verdicts);
	kvm_list_release(&sweep->list);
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
	return !sweep->file && perf_is_refused(host) ? &perf_refused : NULL;
}
