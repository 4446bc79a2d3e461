// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "cli/events.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "events/sweep/sweep.h"
#include "runner/known_issues.h"
#include "util/buffer.h"
#include "util/escape.h"

static void put_argument(FILE *out, const char *before, const char *word)
{
	char *quoted = shell_word(word);

	fprintf(out, "%s %s", before, quoted);
	free(quoted);
}

static char *rerun_command(const struct arguments *args)
{
	struct buffer buffer;

	put_argument(buffer_open(&buffer), "vpmu-check events sweep", args->operands[0]);
	if (args->cpu_id)
		put_argument(buffer.file, " --cpu-id", args->cpu_id->full);
	if (args->filter)
		put_argument(buffer.file, " --filter", args->filter);
	return buffer_close(&buffer);
}

static int run_sweep(struct arguments *args, const struct sweep *sweep)
{
	struct session session = session_new(args);
	char *rerun = rerun_command(args);
	struct host host;
	int status;

	host_read(&host);
	if (!session.report.policy.bisect)
		add_built_in_known_issues(&args->known);
	session.report.rerun_command = rerun;
	session.report.brief_notes = true;
	session.obstacle = sweep_find_obstacle(sweep, &host);
	session.settled = sweep->list_verdicts.cases;
	session.nr_settled = sweep->list_verdicts.nr_cases;
	status = session_run(&session, &host, &sweep->plan);
	free(rerun);
	return status;
}

static int sweep_table(struct arguments *args, const struct list_file *list)
{
	struct event_table *table = load_core_events(args->operands[0], args->cpu_id, NULL);
	int status = usage_exit_status(&args->policy);
	const char *unused_glob;
	struct sweep sweep;

	if (!table)
		return status;
	unused_glob =
		sweep_plan(&sweep, table, list,
			   &(struct selection){ args->operands + 1, args->nr_operands - 1, false });
	if (args->cpus.count)
		plan_spread(&sweep.plan, &args->cpus);
	if (unused_glob)
		complain("%s: no core event matches '%s'; %s", table->path, unused_glob,
			 advice_on_glob(unused_glob, "'vpmu-check events list' names them"));
	else
		status = run_sweep(args, &sweep);
	sweep_release(&sweep);
	event_table_free(table);
	return status;
}

static int sweep_with_list(struct arguments *args)
{
	int status = usage_exit_status(&args->policy);
	struct list_file list;
	char *error = NULL;

	if (list_file_read(&list, args->filter, &error)) {
		if (list.doubtful)
			complain(
				"%s:%u: warning: %s is taken as a plain entry; if every number is a masked one, add the line flags=1",
				list.path, list.doubtful->where.line, list.doubtful->text);
		status = sweep_table(args, &list);
	} else {
		complain("%s", error);
	}
	free(error);
	list_file_release(&list);
	return status;
}

static int sweep_main(struct arguments *args)
{
	return args->filter ? sweep_with_list(args) : sweep_table(args, NULL);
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
