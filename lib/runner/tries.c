// SPDX-License-Identifier: GPL-2.0-only
#include "runner/tries.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "check/host_work.h"
#include "check/needs.h"
#include "runner/samples.h"
#include "util/array.h"
#include "verdict/attempt.h"
#include "verdict/trace.h"
#include "vm/pool.h"
#include "vpmu/perf.h"

#define MAX_TRIES 4

/* One case, and what its tries have in common. */
struct tries {
	const struct host *host;
	const struct planned_case *c;
	const struct case_options *options;
	struct case_result history; /* only its tries and discarded failures */
};

static void blame_contention(struct test_run *t)
{
	struct attempt *attempt = t->attempt;
	char *evidence;

	if (attempt->status != STATUS_FAIL || !attempt->failure.is_short ||
	    attempt->failure.crashed)
		return;
	evidence = host_find_contention(t->host, &attempt->demand);
	if (evidence) {
		attempt->status = STATUS_BLOCKED;
		snprintf(attempt->reason, sizeof(attempt->reason), "%s", evidence);
	} else if (attempt->demand.count > 1 && host_free_counters(t->host) < 0) {
		test_note(
			t,
			"pinned perf events on the host would look like this; to rule them out, " PERF_REMEDY);
	}
	free(evidence);
}

/* The kernel unties a thread whose CPU goes offline, and leaves it so when the CPU is back. */
static void require_same_cpu(struct test_run *t, int cpu)
{
	struct cpu_list allowed;
	struct failure failure;

	if (cpu == ANY_CPU)
		return;
	allowed = cpus_allowed();
	if (allowed.count != 1 || allowed.cpus[0] != cpu || sched_getcpu() != cpu) {
		attempt_withdraw_failure(t, &failure);
		t->attempt->disturbance = NULL;
		test_error(t,
			   "the case did not stay on CPU %d, which went offline or was taken away",
			   cpu);
	}
	free(allowed.cpus);
}

static void run_test(struct test_run *t, const struct planned_case *c, struct source_line source)
{
	c->test->run(t);
	pool_finish_steps();
	test_is_at(source.file, source.line);
	if (!t->attempt->nr_checks)
		test_error(t, "the case checked nothing");
	pool_end_case(t);
	host_move_back();
	blame_contention(t);
	require_same_cpu(t, c->cpu);
}

static void keep_discarded(struct case_result *history, struct case_result *result)
{
	for (size_t i = 0; i < result->nr_discarded && history->nr_discarded < MAX_DISCARDED; i++) {
		history->discarded = grow_array(history->discarded, history->nr_discarded,
						sizeof(*history->discarded));
		history->discarded[history->nr_discarded++] = result->discarded[i];
		result->discarded[i] = (struct discarded_failure){ 0 };
	}
}

/* Returns whether the verdict stands. A failure is in doubt only if the case says so itself. */
static bool try_once(struct tries *tries, bool is_last, struct case_result *result)
{
	const struct planned_case *c = tries->c;
	const struct case_options *options = tries->options;
	struct source_line source = test_source(c->test);
	struct test_run t = { .host = tries->host,
			      .pmu = host_usual_vpmu(tries->host),
			      .counter = c->counter,
			      .args = c->args,
			      .seed = options->seed,
			      .thorough = options->thorough };
	struct attempt attempt;
	bool stands;

	attempt_begin(&t, &attempt);
	attempt.half_time = monotonic_seconds() + options->timeout / 2;
	test_is_at(source.file, source.line);
	if (check_needs(&t, c)) {
		tries->history.tries++;
		run_test(&t, c, source);
	}
	stands = is_last || !attempt.disturbance || attempt.failure.crashed;
	if (!stands && *attempt.failure.check)
		test_discard(&t, &attempt.failure, attempt.disturbance);
	*result = attempt_end(&t);
	keep_discarded(&tries->history, result);
	return stands;
}

static struct case_result retry_while_disturbed(struct tries *tries)
{
	struct case_result result;

	for (int i = 1; !try_once(tries, i == MAX_TRIES, &result); i++)
		case_result_free(&result);
	if (tries->options->tracing == TRACE_EVERY_CASE ||
	    (result.status != STATUS_PASS && result.status != STATUS_SKIP))
		result.trace = xstrdup(trace_text());
	return result;
}

static int severity(const struct case_result *result)
{
	if (result->status == STATUS_PASS)
		return !!result->doubt;
	return result->status == STATUS_FAIL ? 3 : 2;
}

#define SWAP(a, b)                    \
	do {                          \
		typeof(a) kept = (a); \
		(a) = (b);            \
		(b) = kept;           \
	} while (0)

struct case_result run_case(const struct host *host, const struct planned_case *c,
			    const struct case_options *options, atomic_uint *heartbeat)
{
	struct tries tries = { host, c, options, { 0 } };
	double started = monotonic_seconds();
	unsigned int runs = 0, passes = 0;
	struct case_result worst = { 0 };
	struct samples samples = { 0 };

	for (unsigned int i = 0; i < options->repeat; i++) {
		struct case_result result = retry_while_disturbed(&tries);
		enum status status = result.status;

		if (options->repeat > 1)
			samples_add(&samples, &result);
		if (!i || severity(&result) > severity(&worst))
			SWAP(worst, result);
		case_result_free(&result);
		if (status == STATUS_SKIP)
			break;
		/* A run that the host starved says nothing about flakiness. */
		runs += status != STATUS_BLOCKED;
		passes += status == STATUS_PASS;
		atomic_fetch_add(heartbeat, 1);
	}
	if (options->repeat > 1) {
		worst.runs = runs;
		worst.passes = passes;
		samples_summarize(&samples, &worst);
	}
	worst.tries = tries.history.tries;
	SWAP(worst.discarded, tries.history.discarded);
	SWAP(worst.nr_discarded, tries.history.nr_discarded);
	case_result_free(&tries.history);
	worst.seconds = monotonic_seconds() - started;
	if (options->use_script)
		options->use_script(c, host, &worst);
	return worst;
}
