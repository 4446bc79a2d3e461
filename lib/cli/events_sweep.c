// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "cli/events.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "events/sweep/sweep.h"
#include "runner/known_issues.h"
#include "util/buffer.h"
#include "util/escape.h"

#define COMMAND "events sweep"

enum {
	OPTION_CPU_ID = FIRST_COMMAND_OPTION,
	OPTION_FILTER,
	OPTION_CPUS,
	OPTION_JOBS,
};

static const struct option options[] = {
	SESSION_LONG_OPTIONS,
	{ "cpu-id", required_argument, NULL, OPTION_CPU_ID },
	{ "filter", required_argument, NULL, OPTION_FILTER },
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ "jobs", required_argument, NULL, OPTION_JOBS },
	{ 0 },
};

struct sweep_arguments {
	const char *table, *filter;
	const struct cpu_id *cpu; /* NULL, or @given_cpu */
	struct cpu_id given_cpu;
	struct selection selection;
	uint64_t jobs; /* 0 unless given */
};

static bool take_option(struct session *session, int option, char **argv,
			struct sweep_arguments *arguments)
{
	switch (option) {
	case OPTION_CPU_ID:
		arguments->cpu = &arguments->given_cpu;
		return parse_cpu_id_option(COMMAND, optarg, &arguments->given_cpu);
	case OPTION_FILTER:
		if (arguments->filter) {
			usage_error(COMMAND, "give --filter once: KVM takes one list");
			return false;
		}
		arguments->filter = optarg;
		return true;
	case OPTION_CPUS:
		return session_take_cpus(session);
	case OPTION_JOBS:
		return session_parse_number(session, "--jobs", 1, MAX_JOBS, &arguments->jobs);
	default:
		return session_take_option(session, option, argv);
	}
}

static bool parse_arguments(struct session *session, int argc, char **argv,
			    struct sweep_arguments *arguments)
{
	int option;

	while ((option = getopt_long(argc, argv, SESSION_SHORT_OPTIONS, options, NULL)) >= 0)
		if (!take_option(session, option, argv, arguments))
			return false;
	if (optind == argc) {
		usage_error(COMMAND, "name a table, such as the Linux source tree");
		return false;
	}
	session->runner.jobs = arguments->jobs ?: MAX(1, MIN(session->cpus.count, MAX_JOBS));
	arguments->table = argv[optind];
	arguments->selection.globs = argv + optind + 1;
	arguments->selection.nr_globs = argc - optind - 1;
	return true;
}

static void put_argument(FILE *out, const char *before, const char *word)
{
	char *quoted = shell_word(word);

	fprintf(out, "%s %s", before, quoted);
	free(quoted);
}

static char *rerun_command(const struct sweep_arguments *arguments)
{
	struct buffer buffer;

	put_argument(buffer_open(&buffer), "vpmu-check " COMMAND, arguments->table);
	if (arguments->cpu)
		put_argument(buffer.file, " --cpu-id", arguments->cpu->full);
	if (arguments->filter)
		put_argument(buffer.file, " --filter", arguments->filter);
	return buffer_close(&buffer);
}

static int run_sweep(struct session *session, const struct sweep_arguments *arguments,
		     const struct sweep *sweep)
{
	char *rerun = rerun_command(arguments);
	struct host host;
	int status;

	host_read(&host);
	if (!session->report.policy.bisect)
		add_built_in_known_issues(&session->known);
	session->report.rerun_command = rerun;
	session->report.brief_notes = true;
	session->obstacle = sweep_find_obstacle(sweep, &host);
	session->settled = sweep->list_verdicts.cases;
	session->nr_settled = sweep->list_verdicts.nr_cases;
	status = session_run(session, &host, &sweep->plan);
	free(rerun);
	return status;
}

static int sweep_table(struct session *session, const struct sweep_arguments *arguments,
		       const struct list_file *list)
{
	struct event_table *table = load_core_events(arguments->table, arguments->cpu, NULL);
	int status = session_usage_status(session);
	const char *unused_glob;
	struct sweep sweep;

	if (!table)
		return status;
	unused_glob = sweep_plan(&sweep, table, list, &arguments->selection);
	if (session->cpus.count)
		plan_spread(&sweep.plan, &session->cpus);
	if (unused_glob)
		complain("%s: no core event matches '%s'; %s", table->path, unused_glob,
			 advice_on_glob(unused_glob, "'vpmu-check events list' names them"));
	else
		status = run_sweep(session, arguments, &sweep);
	sweep_release(&sweep);
	event_table_free(table);
	return status;
}

static int sweep_with_list(struct session *session, const struct sweep_arguments *arguments)
{
	int status = session_usage_status(session);
	struct list_file list;
	char *error = NULL;

	if (list_file_read(&list, arguments->filter, &error)) {
		if (list.doubtful)
			complain(
				"%s:%u: warning: %s is taken as a plain entry; if every number is a masked one, add the line flags=1",
				list.path, list.doubtful->where.line, list.doubtful->text);
		status = sweep_table(session, arguments, &list);
	} else {
		complain("%s", error);
	}
	free(error);
	list_file_release(&list);
	return status;
}

static int sweep_main(int argc, char **argv)
{
	struct session session = session_new(COMMAND, argc, argv);
	int status = session_usage_status(&session);
	struct sweep_arguments arguments = { 0 };

	if (parse_arguments(&session, argc, argv, &arguments))
		status = arguments.filter ? sweep_with_list(&session, &arguments) :
					    sweep_table(&session, &arguments, NULL);
	session_free(&session);
	return status;
}

/* clang-format off */
VPMU_EVENTS_COMMAND(sweep,
	.name = "sweep",
	.position = 50,
	.summary = "Count each event in a guest and on the host, and compare",
	.help = "Usage: vpmu-check events sweep TABLE [GLOB...] [OPTION...]\n\n"
		"Programs each usable core event in a guest, and compares its count with the host's\n"
		"for the same code. Globs match the names of events, ignoring case, or of cases.\n\n"
		"  --cpu-id ID           of a tree, take this CPU's model, not the host's\n"
		"  --filter FILE         instead, check a list against the table and in a guest;\n"
		"                        FILE has 'allow' or 'deny', then one entry a line: a name,\n"
		"                        0x412e, event=0xc4,mask=0xf0,match=0[,exclude] or fixed1\n"
		"  --cpus CPUS           repeat each event on all, per-node, or a list (0-3,8)\n"
		"  --jobs N              sweep N of those CPUs at once (all of them)\n"
		SESSION_HELP "\n"
		"The exit statuses are those of 'vpmu-check run'.\n",
	.main = sweep_main);
/* clang-format on */
