/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that run cases share: their options, their output and their exit status. */
#ifndef VPMU_SESSION_H
#define VPMU_SESSION_H

#include <getopt.h>

#include "host/diagnosis.h"
#include "report/reporter.h"
#include "results/known.h"
#include "runner/runner.h"

enum session_option {
	OPTION_FORMAT = 256,
	OPTION_OUTPUT,
	OPTION_REPEAT,
	OPTION_DURATION,
	OPTION_FAIL_FAST,
	OPTION_TIMEOUT,
	OPTION_SEED,
	OPTION_TRACE,
	OPTION_STRICT,
	OPTION_KNOWN,
	OPTION_BISECT,
	OPTION_REQUIRE_PMU,
	OPTION_EXPECT_KERNEL,
	FIRST_COMMAND_OPTION, /* a command numbers its own from here */
};

/* clang-format off */
#define SESSION_SHORT_OPTIONS ":v"
#define SESSION_LONG_OPTIONS						\
	{ "format", required_argument, NULL, OPTION_FORMAT },		\
	{ "output", required_argument, NULL, OPTION_OUTPUT },		\
	{ "verbose", no_argument, NULL, 'v' },				\
	{ "repeat", required_argument, NULL, OPTION_REPEAT },		\
	{ "duration", required_argument, NULL, OPTION_DURATION },	\
	{ "fail-fast", no_argument, NULL, OPTION_FAIL_FAST },		\
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },		\
	{ "seed", required_argument, NULL, OPTION_SEED },		\
	{ "trace", no_argument, NULL, OPTION_TRACE },			\
	{ "strict", no_argument, NULL, OPTION_STRICT },			\
	{ "known", required_argument, NULL, OPTION_KNOWN },		\
	{ "bisect", no_argument, NULL, OPTION_BISECT },			\
	{ "require-pmu", no_argument, NULL, OPTION_REQUIRE_PMU },	\
	{ "expect-kernel", required_argument, NULL, OPTION_EXPECT_KERNEL }

#define SESSION_HELP									\
	"  --format FORMAT       text (the default), ktap, json or junit\n"		\
	"  --output DIR          also save the result in DIR, as JSON\n"		\
	"  -v, --verbose         list every case with its measurements, and known bugs in full\n" \
	"  --repeat N            run each case N times; one that varies is flaky, and fails\n" \
	"  --duration S          instead, run them all round after round for S seconds\n"	\
	"  --fail-fast           stop at the first failure\n"				\
	"  --timeout S           seconds allowed for one run of one case (30)\n"	\
	"  --seed N              seed for all that is random (1); 'random' is a new one each round\n" \
	"  --trace               show all that the VMM and the guest did in each case that fails\n" \
	"                        or is known; with -v, in every case\n"			\
	"  --strict              count known and blocked cases as failures\n"		\
	"  --known FILE          add your own known issues; may be repeated\n"		\
	"  --bisect              exit as 'git bisect run' expects; no built-in known issues\n" \
	"  --require-pmu         fail, instead of skipping, if guests here have no PMU\n" \
	"  --expect-kernel GLOB  refuse to run unless 'uname -r' matches\n"
/* clang-format on */

struct session {
	const char *command; /* for messages: "run" */
	struct reporter_options report;
	struct runner_options runner;
	const char *output_dir, *expected_kernel;
	bool trace, has_repeat;
	double duration; /* seconds; 0 for none */
	bool random_seeds;
	struct known_issues known;
	struct cpu_list cpus;
	/* Optional: lets a known issue that matches no case be reported. */
	case_exists_fn *case_exists;
	void *case_exists_context;
	/* Optional: why this command cannot test a host that is otherwise fit. */
	const struct obstacle *obstacle;
	/* Optional: verdicts that needed no guest. They are reported before the plan's. */
	const struct case_result *settled;
	size_t nr_settled;
};

/* Looks for --bisect ahead of the rest, since it changes the status for a bad option. */
struct session session_new(const char *command, int argc, char **argv);
/* Takes what getopt_long() returned, errors too. After a complaint it returns false. */
bool session_take_option(struct session *session, int option, char **argv);
bool session_parse_number(const struct session *session, const char *option, uint64_t min,
			  uint64_t max, uint64_t *number);
bool session_take_cpus(struct session *session);
int session_usage_status(const struct session *session);

/* Runs @plan, reports it and saves it. Returns the exit status. */
int session_run(struct session *session, const struct host *host, const struct plan *plan);
void session_free(struct session *session);

#endif
