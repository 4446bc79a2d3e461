// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/commands.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "report/describe.h"
#include "results/store.h"
#include "runner/known_issues.h"
#include "util/exit_status.h"

enum {
	OPTION_THOROUGH = FIRST_COMMAND_OPTION,
	OPTION_INTRUSIVE,
	OPTION_CPUS,
	OPTION_JOBS,
	OPTION_EXCLUDE,
	OPTION_DRY_RUN,
};

struct run_arguments {
	struct name_set excluded;
	bool dry_run;
};

static const struct option options[] = {
	SESSION_LONG_OPTIONS,
	{ "thorough", no_argument, NULL, OPTION_THOROUGH },
	{ "intrusive", no_argument, NULL, OPTION_INTRUSIVE },
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ "jobs", required_argument, NULL, OPTION_JOBS },
	{ "exclude", required_argument, NULL, OPTION_EXCLUDE },
	{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
	{ 0 },
};

static bool parse_options(struct session *session, struct run_arguments *arguments, int argc,
			  char **argv)
{
	uint64_t jobs = 0;
	bool ok = true;
	int option;

	while (ok &&
	       (option = getopt_long(argc, argv, SESSION_SHORT_OPTIONS, options, NULL)) >= 0) {
		if (option == OPTION_THOROUGH)
			session->runner.cases.thorough = true;
		else if (option == OPTION_INTRUSIVE)
			session->runner.cases.intrusive = true;
		else if (option == OPTION_CPUS)
			ok = session_take_cpus(session);
		else if (option == OPTION_JOBS)
			ok = session_parse_number(session, "--jobs", 1, MAX_JOBS, &jobs);
		else if (option == OPTION_EXCLUDE)
			name_set_add(&arguments->excluded, optarg);
		else if (option == OPTION_DRY_RUN)
			arguments->dry_run = true;
		else
			ok = session_take_option(session, option, argv);
	}
	session->runner.jobs = jobs ?: MAX(1, MIN(session->cpus.count, MAX_JOBS));
	return ok;
}

static bool case_exists(const char *glob, void *context)
{
	const struct plan *every_case = context;

	for (size_t i = 0; i < every_case->count; i++)
		if (!fnmatch(glob, every_case->cases[i].name, 0))
			return true;
	return false;
}

static int run_cases(struct session *session, const struct host *host, const struct plan *plan)
{
	struct plan every_case;
	int status;

	/* In a bisection the same failure must mean the same thing in every kernel. */
	if (!session->report.policy.bisect)
		add_built_in_known_issues(&session->known);

	plan_select(&every_case, host,
		    &(struct selection){ .thorough = session->runner.cases.thorough });
	session->case_exists = case_exists;
	session->case_exists_context = &every_case;
	status = session_run(session, host, plan);
	plan_free(&every_case);
	return status;
}

static int dry_run(const struct session *session, const struct plan *plan)
{
	char *error;

	if (session->output_dir && !result_dir_check(session->output_dir, &error)) {
		complain("%s", error);
		free(error);
		return session_usage_status(session);
	}
	printf("It would run %zu case%s.\n", plan->count, plural(plan->count));
	return EXIT_PASSED;
}

static int run_selection(struct session *session, const struct selection *selection,
			 const struct run_arguments *arguments)
{
	struct host host;
	struct plan plan;
	int status;

	host_read(&host);
	if (!select_cases("run", &plan, &host, selection))
		return session_usage_status(session);
	if (session->cpus.count)
		plan_spread(&plan, &session->cpus);
	if (!exclude_cases("run", &plan, &host, &arguments->excluded))
		return session_usage_status(session);
	if (arguments->dry_run)
		status = dry_run(session, &plan);
	else
		status = run_cases(session, &host, &plan);
	plan_free(&plan);
	return status;
}

static int run_main(int argc, char **argv)
{
	struct session session = session_new("run", argc, argv);
	int status = session_usage_status(&session);
	struct run_arguments arguments = { 0 };

	if (parse_options(&session, &arguments, argc, argv))
		status = run_selection(&session,
				       &(struct selection){ argv + optind, argc - optind,
							    session.runner.cases.thorough },
				       &arguments);
	name_set_free(&arguments.excluded);
	session_free(&session);
	return status;
}

/* clang-format off */
VPMU_COMMAND(run,
	.name = "run",
	.position = 10,
	.summary = "test this host's guest PMU",
	.help = "Usage: vpmu-check run [OPTION...] [GLOB...]\n\n"
		"Runs the cases that the globs select, or all of them. 'count' selects 'count.*'.\n\n"
		SESSION_HELP
		"  --thorough            add exhaustive CPUID combinations and long random sequences\n"
		"  --intrusive           also run the cases that could disturb the host or another VM\n"
		"  --exclude GLOB        leave out the cases that it selects; may be repeated\n"
		"  --dry-run             only check the arguments, and count the cases\n"
		"  --cpus CPUS           repeat the counting tests on all, per-node, or a list (0-3,8)\n"
		"  --jobs N              run N tests at once (1, or one for each of --cpus)\n\n"
		"Exit status: 0 passed, 1 failed, 2 bad usage, 3 inconclusive, 4 nothing to test.\n"
		"With --bisect: 0 good, 1 bad, 125 cannot tell, 128 bad usage, 130 Ctrl-C.\n",
	.main = run_main);
/* clang-format on */
