/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that run cases share: their options, their output and their exit status. */
#ifndef VPMU_SESSION_H
#define VPMU_SESSION_H

#include "cli/options.h"
#include "host/diagnosis.h"
#include "report/reporter.h"
#include "results/known.h"
#include "runner/runner.h"

/* For struct command: what every command that runs cases takes. */
#define SESSION_FORMATS (FORMAT_BIT(KTAP) | FORMAT_BIT(JSON) | FORMAT_BIT(JUNIT))
/* clang-format off */
#define SESSION_OPTIONS								\
	[OPTION_FORMAT] = USUAL_HELP,	[OPTION_OUTPUT] = USUAL_HELP,		\
	[OPTION_VERBOSE] = USUAL_HELP,	[OPTION_REPEAT] = USUAL_HELP,		\
	[OPTION_DURATION] = USUAL_HELP,	[OPTION_FAIL_FAST] = USUAL_HELP,	\
	[OPTION_TIMEOUT] = USUAL_HELP,	[OPTION_SEED] = USUAL_HELP,		\
	[OPTION_TRACE] = USUAL_HELP,	[OPTION_STRICT] = USUAL_HELP,		\
	[OPTION_KNOWN] = USUAL_HELP,	[OPTION_BISECT] = USUAL_HELP,		\
	[OPTION_REQUIRE_PMU] = USUAL_HELP, [OPTION_EXPECT_KERNEL] = USUAL_HELP
/* clang-format on */

struct session {
	struct arguments *args;
	struct reporter_options report;
	struct runner_options runner;
	/* Optional: lets a known issue that matches no case be reported. */
	case_exists_fn *case_exists;
	void *case_exists_context;
	/* Optional: why this command cannot test a host that is otherwise fit. */
	const struct obstacle *obstacle;
	/* Optional: verdicts that needed no guest. They are reported before the plan's. */
	const struct case_result *settled;
	size_t nr_settled;
};

struct session session_new(struct arguments *args);
/* Runs @plan, reports it and saves it. Returns the exit status. */
int session_run(struct session *session, const struct host *host, const struct plan *plan);

#endif
