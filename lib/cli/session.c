// SPDX-License-Identifier: GPL-2.0-only
#include "cli/session.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <time.h>

#include "cli/progress.h"
#include "cli/session_soak.h"
#include "report/describe.h"
#include "results/store.h"
#include "util/exit_status.h"
#include "util/version.h"

struct session session_new(struct arguments *args)
{
	size_t default_jobs =
		args->command->options[OPTION_JOBS] ? MIN(args->cpus.count, MAX_JOBS) : 1;

	return (struct session){
		.args = args,
		.report = { .format = args->format,
			    .verbose = args->verbose,
			    .policy = args->policy },
		.runner.cases = { .seed = args->seed,
				  .repeat = args->repeat ?: 1,
				  .timeout = args->timeout,
				  .fail_fast = args->fail_fast,
				  .thorough = args->thorough,
				  .intrusive = args->intrusive },
		.runner.jobs = args->jobs ?: MAX(1, default_jobs),
	};
}

static void report_settled(struct progress *progress)
{
	for (size_t i = 0; i < progress->session->nr_settled; i++) {
		struct case_result result = case_result_copy(&progress->session->settled[i]);

		result.checked = CHECKED_ONLY_ABSENCE;
		progress_take_case(NULL, &result, progress);
	}
}

/* Skips all that the obstacle rules out, and returns the rest. The caller frees only its array. */
static struct plan skip_for_obstacle(struct progress *progress, const struct plan *plan)
{
	bool has_contract = !progress->session->report.is_native &&
			    host_has_kvm_without_pmu(&progress->preflight.host);
	struct plan rest = { 0 };

	for (const struct planned_case *c = plan->cases; c < plan->cases + plan->count; c++) {
		struct case_result result;

		if (!progress->preflight.obstacle ||
		    (has_contract && (planned_case_needs(c) & NEEDS_NO_PMU))) {
			plan_add(&rest, c);
			continue;
		}
		result = case_result_for(
			c, progress->preflight.counters_are_taken ? STATUS_BLOCKED : STATUS_SKIP);
		result.reason = xstrdup(progress->preflight.obstacle->cause);
		progress_take_case(c, &result, progress);
	}
	return rest;
}

static bool is_known(const struct case_result *failure, void *context)
{
	const struct progress *progress = context;

	return known_issues_match(&progress->session->args->known, &progress->run.host, failure);
}

static void notice_left_out(struct run_result *run)
{
	size_t count = 0;

	for (const struct case_result *c = run->cases; c < run->cases + run->nr_cases; c++)
		count += c->status == STATUS_SKIP && !strcmp(c->reason, INTRUSIVE_REASON);
	if (count)
		run_result_add_notice(
			run,
			xasprintf(
				"%zu case%s that could disturb this host or another VM %s left out; --intrusive adds %s.",
				count, plural(count), count == 1 ? "was" : "were",
				count == 1 ? "it" : "them"));
}

static void run_cases(struct session *session, struct progress *progress, const struct plan *plan)
{
	struct case_options *options = &session->runner.cases;
	struct runner_totals totals;

	if (session->args->trace)
		options->tracing = session->report.verbose ? TRACE_EVERY_CASE : TRACE_FAILURES;
	options->is_known = is_known;
	options->is_known_context = progress;
	options->known_is_failure = session->report.policy.strict;
	options->evidence = progress->preflight.evidence;
	if (session->args->duration || (session->args->random_seeds && options->repeat > 1))
		totals = session_soak(progress, plan);
	else
		totals = run_plan(plan, &progress->preflight.host, &session->runner,
				  progress_take_case, progress);
	progress->run.vms_created = progress->preflight.vms_made + totals.vms_made;
	progress->run.peak_memory_kib = totals.peak_memory_kib;
	session->report.policy.ctrl_c = totals.signal == SIGINT;
	notice_left_out(&progress->run);
	notice_odd_cpus(&progress->run, &session->args->cpus);
	if (session->case_exists && !progress->failed_fast)
		known_issues_review(&session->args->known, &progress->run, session->case_exists,
				    session->case_exists_context);
}

static char *timestamp(void)
{
	char text[sizeof("2000-01-01T00:00:00Z")];
	time_t now = time(NULL);
	struct tm utc;

	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &utc));
	return xstrdup(text);
}

static bool has_settled_failure(const struct session *session)
{
	for (size_t i = 0; i < session->nr_settled; i++)
		if (session->settled[i].status == STATUS_FAIL)
			return true;
	return false;
}

static void describe_run(struct progress *progress, const struct plan *plan)
{
	const struct session *session = progress->session;
	/* "Nothing could be tested" would hide that failure. */
	const struct obstacle *obstacle =
		has_settled_failure(session) ? NULL : progress->preflight.obstacle;
	struct run_result *run = &progress->run;

	*run = (struct run_result){ .suite_version = xstrdup(suite_version),
				    .started = timestamp(),
				    .seed = session->runner.cases.seed,
				    .nr_planned = session->nr_settled + plan->count,
				    .untestable = obstacle ? xstrdup(obstacle->cause) : NULL,
				    .remedy = obstacle ? xstrdup(obstacle->remedy) : NULL };
	preflight_summarize(&progress->preflight, &run->host);
}

static bool may_start(const struct session *session)
{
	const char *expected = session->args->expect_kernel;
	struct utsname running;
	char *error;

	uname(&running);
	if (expected && fnmatch(expected, running.release, 0)) {
		complain("the running kernel is %s, but --expect-kernel asks for %s",
			 running.release, expected);
		return false;
	}
	if (session->args->output && !result_dir_prepare(session->args->output, &error)) {
		complain("%s", error);
		free(error);
		return false;
	}
	return true;
}

static bool save(const struct session *session, const struct run_result *run)
{
	char *error = NULL;
	char *path = result_save(run, session->args->output, &error);
	bool saved = path;

	if (saved)
		fprintf(stderr, "Saved %s\n", path);
	else
		complain("%s", error);
	free(path);
	free(error);
	return saved;
}

/* A verdict that could not be delivered is no pass, but a failure is still a failure. */
static int final_status(const struct session *session, const struct run_result *run, bool delivered)
{
	const struct verdict_policy *policy = &session->report.policy;
	int status = run_exit_status(run, policy);

	if (delivered || status == EXIT_FAILED || status == EXIT_BISECT_INTERRUPTED)
		return status;
	return policy->bisect ? EXIT_BISECT_SKIP : EXIT_SUITE_ERROR;
}

static int run_and_report(struct session *session, struct progress *progress,
			  const struct plan *plan, double started)
{
	struct run_result *run = &progress->run;
	struct plan runnable;
	bool saved;

	progress_note_write(progress, reporter_begin(progress->reporter, run, run->nr_planned));
	report_settled(progress);
	runnable = skip_for_obstacle(progress, plan);
	if (!progress->write_error && !progress->failed_fast &&
	    (runnable.count || !progress->preflight.obstacle))
		run_cases(session, progress, &runnable);
	free(runnable.cases);
	preflight_finish(&progress->preflight, run);
	run->complete = run->nr_cases == run->nr_planned && !progress->soak_was_interrupted;
	if (progress->failed_fast)
		run_result_add_notice(run,
				      xstrdup("--fail-fast ended the run at its first failure."));
	run->seconds = monotonic_seconds() - started;

	progress_note_write(progress, reporter_end(progress->reporter, run));
	if (progress->write_error)
		complain("cannot write to standard output: %s", strerror(-progress->write_error));
	saved = !session->args->output || save(session, run);
	return final_status(session, run, saved && !progress->write_error);
}

int session_run(struct session *session, const struct host *host, const struct plan *plan)
{
	struct progress progress = { .session = session };
	double started = monotonic_seconds();
	int status;

	/* Both would end the process where it could still save the verdicts that it has. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!may_start(session))
		return usage_exit_status(&session->report.policy);
	if (session->report.is_native)
		preflight_for_native(&progress.preflight, host);
	else
		preflight_for_guests(&progress.preflight, host, session->runner.cases.intrusive);
	progress.preflight.obstacle = progress.preflight.obstacle ?: session->obstacle;

	describe_run(&progress, plan);
	progress.reporter = reporter_create(&session->report, stdout);
	status = run_and_report(session, &progress, plan, started);
	reporter_free(progress.reporter);
	run_result_free(&progress.run);
	return status;
}
