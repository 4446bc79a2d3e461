// SPDX-License-Identifier: GPL-2.0-only
/* A soak's result comes only at its end. Until then, standard error keeps the user posted. */
#include "cli/session_soak.h"

#include <inttypes.h>

#include "report/console.h"
#include "report/describe.h"
#include "runner/soak.h"

struct watch {
	struct progress *progress;
	bool on_terminal;
	double started;
	uint64_t seed; /* of this round */
};

static void erase_line(const struct watch *watch)
{
	if (watch->on_terminal)
		fputs("\r\033[K", stderr);
}

static void put_round(const struct watch *watch)
{
	erase_line(watch);
	fprintf(stderr, "Round %u, seed %" PRIu64 ", after %.0f s", watch->progress->run.rounds,
		watch->seed, monotonic_seconds() - watch->started);
}

static void round_begins(unsigned int round, uint64_t seed, void *context)
{
	struct watch *watch = context;
	bool verbose = watch->progress->session->report.verbose;

	watch->progress->run.rounds = round;
	watch->seed = seed;
	if (verbose || watch->on_terminal)
		put_round(watch);
	/* So that the seed outlives a crash of the host. */
	if (verbose)
		fputc('\n', stderr);
}

static void judge(struct case_result *result, void *context)
{
	const struct watch *watch = context;

	progress_apply_known_issues(watch->progress, result);
}

/* The blame is sought at once, while the host is as it was. */
static bool case_worsens(const struct planned_case *c, struct case_result *result, void *context)
{
	const struct watch *watch = context;
	struct progress *progress = watch->progress;

	progress_blame(progress, c, result);
	if (case_is_failure(result, &progress->session->report.policy) ||
	    result->status == STATUS_ERROR) {
		put_round(watch);
		fprintf(stderr, ": %s %s\n", case_label(result), result->name);
	}
	return progress_may_go_on(progress, result);
}

static bool case_done(const struct planned_case *c, struct case_result *result, void *context)
{
	const struct watch *watch = context;

	(void)c;
	erase_line(watch);
	progress_report(watch->progress, result);
	return true;
}

struct runner_totals session_soak(struct progress *progress, const struct plan *plan)
{
	const struct session *session = progress->session;
	struct watch watch = { .progress = progress,
			       .on_terminal = console_open(stderr).interactive,
			       .started = monotonic_seconds() };
	struct soak soak = { .seconds = session->args->duration,
			     .rounds = session->args->duration ? 0 : session->runner.cases.repeat,
			     .new_seeds = session->args->random_seeds,
			     .round_begins = round_begins,
			     .judge = judge,
			     .case_worsens = case_worsens,
			     .case_done = case_done,
			     .context = &watch };
	struct runner_totals totals =
		run_soak(plan, &progress->survey.host, &session->runner, &soak);

	progress->soak_was_interrupted = totals.signal;
	erase_line(&watch);
	fprintf(stderr, "Soaked for %u round%s.\n", progress->run.rounds,
		plural(progress->run.rounds));
	return totals;
}
