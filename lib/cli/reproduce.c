// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "diagnose/survey.h"
#include "runner/reproduce/program.h"
#include "util/exit_status.h"

enum {
	OPTION_THOROUGH = FIRST_COMMAND_OPTION,
	OPTION_CPUS,
};

static const struct option options[] = {
	{ "seed", required_argument, NULL, OPTION_SEED },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "thorough", no_argument, NULL, OPTION_THOROUGH },
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ 0 },
};

/* Of several cases, a failure says the most, even one that has no reproducer. */
static int worth(const struct case_result *result)
{
	if (result->status == STATUS_FAIL || result->status == STATUS_TIMEOUT)
		return 3;
	return result->trace ? 2 : result->status != STATUS_SKIP;
}

static bool keep_best(const struct planned_case *c, struct case_result *result, void *context)
{
	struct case_result *best = context;

	(void)c;
	if (best->name && worth(result) <= worth(best)) {
		case_result_free(result);
	} else {
		case_result_free(best);
		*best = *result;
	}
	return best->status != STATUS_FAIL;
}

static int print_reproducer(const struct case_result *best)
{
	if (best->trace) {
		fputs(best->trace, stdout);
		if (best->status == STATUS_PASS)
			complain("%s passes here, so its program should too", best->name);
		return EXIT_PASSED;
	}
	complain("%s has no reproducer: %s", best->name, best->reason ?: best->note);
	return best->status == STATUS_ERROR || best->crashed ? EXIT_SUITE_ERROR : EXIT_UNTESTABLE;
}

static int record(const struct plan *plan, const struct survey *survey,
		  struct runner_options *runner)
{
	const struct obstacle *obstacle = survey->obstacle;
	const struct host *host = &survey->host;
	struct case_result best = { 0 };
	int status = EXIT_SUITE_ERROR;

	if (obstacle &&
	    !(host_has_kvm_without_pmu(host) && (planned_case_needs(plan->cases) & NEEDS_NO_PMU))) {
		complain("a reproducer is recorded from a run of its case. %s", obstacle->cause);
		complain("%s", obstacle->remedy);
		if (obstacle->in_hardware)
			complain(
				"to record one there: scripts/lab exec -- 'vpmu-check reproduce CASE'");
		return EXIT_UNTESTABLE;
	}
	runner->cases.use_script = write_reproducer;
	runner->cases.evidence = survey->evidence;
	if (run_plan(plan, host, runner, keep_best, &best).signal)
		complain("interrupted");
	else
		status = print_reproducer(&best);
	case_result_free(&best);
	return status;
}

static bool parse_options(struct session *session, int argc, char **argv)
{
	bool ok = true;
	int option;

	while (ok && (option = getopt_long(argc, argv, ":", options, NULL)) >= 0) {
		if (option == OPTION_THOROUGH)
			session->runner.cases.thorough = true;
		else if (option == OPTION_CPUS)
			ok = session_take_cpus(session);
		else
			ok = session_take_option(session, option, argv);
	}
	if (ok && argc - optind != 1)
		usage_error("reproduce", "name one case, as 'vpmu-check run' prints it");
	return ok && argc - optind == 1;
}

static int reproduce(struct session *session, char **name)
{
	struct run_result remarks = { 0 };
	struct survey survey;
	struct host host;
	struct plan plan;
	int status;

	host_read(&host);
	if (!select_cases("reproduce", &plan, &host,
			  &(struct selection){ name, 1, session->runner.cases.thorough }))
		return EXIT_USAGE;
	if (session->cpus.count)
		plan_spread(&plan, &session->cpus);
	survey_host(&survey, &host, false);
	status = record(&plan, &survey, &session->runner);
	survey_finish(&survey, &remarks);
	for (size_t i = 0; i < remarks.nr_notices; i++)
		complain("%s", remarks.notices[i]);
	run_result_free(&remarks);
	plan_free(&plan);
	return status;
}

static int reproduce_main(int argc, char **argv)
{
	struct session session = session_new("reproduce", argc, argv);
	int status = parse_options(&session, argc, argv) ? reproduce(&session, argv + optind) :
							   EXIT_USAGE;

	session_free(&session);
	return status;
}

/* clang-format off */
VPMU_COMMAND(reproduce,
	.name = "reproduce",
	.position = 25,
	.summary = "print a C program that shows one case's failure anywhere",
	.help = "Usage: vpmu-check reproduce [OPTION...] CASE > reproducer.c\n\n"
		"Runs the case, and prints what it did and expected as one C file that needs only libc.\n"
		"Build that with 'cc -static -pthread'. It exits with 1 where the bug is, 0 where it is\n"
		"not, and 4 where KVM has no such PMU. Of the cases that a glob selects, the first to\n"
		"fail is taken.\n\n"
		"  --seed N     seed for all that is random (1)\n"
		"  --timeout S  seconds allowed for the case (30)\n"
		"  --cpus CPUS  tie a counting case, and its program, to one of these CPUs\n"
		"  --thorough   as 'run --thorough' runs the case\n\n"
		"Exit status: 0 printed, 2 bad usage, 3 error, 4 the case cannot run here or has no\n"
		"reproducer.\n",
	.main = reproduce_main);
/* clang-format on */
