// SPDX-License-Identifier: GPL-2.0-only
/*
 * "vpmu-check events sweep" runs a test case for each event of a vendor's table. A case compares a
 * guest's count with the host's or, with --filter, checks that KVM enforces a user's allow or deny
 * list for KVM_SET_PMU_EVENT_FILTER.
 */
#include <errno.h>
#include <unistd.h>

#include "cli/events.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "events/sweep/filter_list.h"
#include "events/sweep/probe.h"
#include "runner/runner.h"
#include "util/escape.h"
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

/* Plans a case for each selected event. @list is the user's allow or deny list, or NULL. */
static struct plan plan_sweep(const struct session *session, char *const *globs, size_t nr_globs,
			      const struct event_table *table, const struct filter_list *list)
{
	/* A counter of NR_COUNTER_BITS means none: the test picks one that suits the event. */
	struct planned_case c = { .test = list ? &sweep_filter_test : &sweep_count_test,
				  .counter.bit = NR_COUNTER_BITS,
				  .args.needs = list && list->is_masked ? NEEDS_MASKED_FILTER : 0,
				  .cpu = ANY_CPU };
	const char **lower_globs = pool_alloc(nr_globs, sizeof(char *));
	bool *glob_matched = pool_alloc(nr_globs, sizeof(bool));
	struct multimap *names = pool_map();
	struct plan plan = { 0 };

	for (size_t g = 0; g < nr_globs; g++)
		lower_globs[g] = lower_case(pool_strdup(globs[g]));
	for (size_t i = 0; i < (list ? list->nr_events : table->nr_events); i++) {
		const struct table_event *event = list ? list->events[i].event : &table->events[i];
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
		plan_add(&plan, &c);
	}
	for (size_t g = 0; g < nr_globs; g++) {
		for_each_item(result, session->settled, session->nr_settled)
			glob_matched[g] = glob_matched[g] || glob_selects(globs[g], result->name);
		if (!glob_matched[g]) {
			throw_at(whole_file(table->path), "no core event matches '%s'; %s",
				 globs[g],
				 advice_on_glob(globs[g], "'vpmu-check events list' names them"));
		}
	}
	return plan;
}

static bool perf_is_refused(const struct host *host)
{
	int fd = perf_open_pinned(pmu_event_code(&host->hardware, EVENT_INSTRUCTIONS));

	if (fd < 0)
		return errno == EACCES || errno == EPERM || errno == ENOSYS;
	close(fd);
	return false;
}

/* Returns @before and @word, quoted for a shell; or "" if @word is NULL. */
static const char *argument(const char *before, const char *word)
{
	return word ? pool_printf("%s %s", before, pool_text(shell_word(word))) : "";
}

static int sweep_main(struct arguments *args)
{
	struct session session = session_new(args);
	const struct event_table *table;
	struct filter_list *list;
	struct plan plan;
	struct host host;

	/* --bisect changes the exit status for an unreadable table or list. */
	uncaught_error_status = usage_exit_status(&args->policy);
	list = args->filter ? read_filter_list(args->filter) : NULL;
	table = load_core_events(args->operands[0], args);
	if (list) {
		build_filter(list, table);
		/* The list's own checks need no guest. Their results come before the cases'. */
		session.settled = check_filter_list(list);
		session.nr_settled = 1 + list->nr_entries;
	}
	plan = plan_sweep(&session, args->operands + 1, args->nr_operands - 1, table, list);
	if (args->cpus.count)
		plan_spread(&plan, &args->cpus);
	host_read(&host);
	if (!session.report.policy.bisect)
		add_built_in_known_issues(&args->known);
	session.report.rerun_command =
		pool_printf("%s%s%s", argument("vpmu-check events sweep", args->operands[0]),
			    argument(" --cpu-id", args->cpu_id ? args->cpu_id->full : NULL),
			    argument(" --filter", args->filter));
	session.report.brief_notes = true;
	if ((table->vendor == VENDOR_AMD) != (host.cpu.vendor == VENDOR_AMD))
		session.obstacle = &other_vendors_table;
	else if (!list && perf_is_refused(&host))
		session.obstacle = &perf_refused;
	return session_run(&session, &host, &plan);
}

const struct command events_sweep_command = {
	.name = "events sweep",
	.summary = "count each event in a guest and on the host, and compare",
	.synopsis = "TABLE [GLOB...] [OPTION...]",
	.description =
		"Programs each usable core event in a guest, and compares its count with the host's\n"
		"for the same code. Globs match the names of events, ignoring case, or of cases.\n",
	.epilogue = "The exit statuses are those of 'vpmu-check run'.\n",
	.options = { SESSION_OPTIONS, [OPTION_CPU_ID] = USUAL_HELP, [OPTION_FILTER] = USUAL_HELP,
		     [OPTION_CPUS] =
			     "repeat each event on these CPUs: all, per-node, or a list (0-3,8)",
		     [OPTION_JOBS] = "sweep N of those CPUs at once (default: all of them)" },
	.formats = SESSION_FORMATS,
	.min_operands = 1,
	.max_operands = UNLIMITED_OPERANDS,
	.operand_error = "name a table, such as the Linux source tree",
	.main = sweep_main,
};
