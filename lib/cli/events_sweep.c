// SPDX-License-Identifier: GPL-2.0-only
/*
 * "vpmu-check events sweep" runs a test case for each event of a vendor's table. A case compares a
 * guest's count with the host's or, with --filter, checks that KVM enforces a user's allow or deny
 * list for KVM_SET_PMU_EVENT_FILTER. refuse() rejects the input, and does not return.
 */
#include "cli/events.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "events/sweep/sweep.h"
#include "runner/runner.h"
#include "util/escape.h"

struct sweep_run {
	const struct arguments *args;
	struct sweep sweep;
};

static void read_and_plan(void *context)
{
	struct sweep_run *run = context;
	const struct arguments *args = run->args;
	struct filter_list *list = args->filter ? read_filter_list(args->filter) : NULL;
	const char *glob;

	if (list && list->ambiguous_number)
		complain(
			"%s:%u: warning: %s is taken as a plain entry, but other numbers here are masked entries; if all are, add the line flags=1 (KVM_PMU_EVENT_FLAG_MASKED_EVENTS)",
			list->path, list->ambiguous_number->where.line,
			list->ambiguous_number->text);
	run->sweep.list = list;
	run->sweep.table = load_core_events(args->operands[0], args);
	glob = sweep_plan(&run->sweep, args->operands + 1, args->nr_operands - 1);
	if (glob)
		refuse(whole_file(run->sweep.table->path), "no core event matches '%s'; %s", glob,
		       advice_on_glob(glob, "'vpmu-check events list' names them"));
}

/* Returns @before and @word, quoted for a shell; or "" if @word is NULL. */
static const char *argument(const char *before, const char *word)
{
	return word ? pool_printf("%s %s", before, pool_text(shell_word(word))) : "";
}

static int run_sweep(struct arguments *args, struct sweep *sweep)
{
	struct session session = session_new(args);
	struct host host;

	if (args->cpus.count)
		plan_spread(&sweep->plan, &args->cpus);
	host_read(&host);
	if (!session.report.policy.bisect)
		add_built_in_known_issues(&args->known);
	session.report.rerun_command =
		pool_printf("%s%s%s", argument("vpmu-check events sweep", args->operands[0]),
			    argument(" --cpu-id", args->cpu_id ? args->cpu_id->full : NULL),
			    argument(" --filter", args->filter));
	session.report.brief_notes = true;
	session.obstacle = sweep_find_obstacle(sweep, &host);
	/* The list's own checks needed no guest. Their results are reported before the cases'. */
	session.settled = sweep->list_results;
	session.nr_settled = sweep->nr_list_results;
	return session_run(&session, &host, &sweep->plan);
}

static int sweep_main(struct arguments *args)
{
	struct sweep_run run = { .args = args };
	/* An unreadable table is caught here, since --bisect changes the exit status for it. */
	const char *error = catch_refusal(read_and_plan, &run);
	int status = error ? usage_exit_status(&args->policy) : run_sweep(args, &run.sweep);

	if (error)
		complain("%s", error);
	plan_free(&run.sweep.plan);
	return status;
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
