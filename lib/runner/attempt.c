// SPDX-License-Identifier: GPL-2.0-only
#include "runner/attempt.h"

#include <stdio.h>
#include <stdlib.h>

#include "vm/pool.h"
#include "vpmu/perf.h"

#define MAX_ATTEMPTS 4

static void blame_contention(struct test_run *t)
{
	struct attempt *attempt = t->attempt;
	struct case_record *record = &attempt->record;
	char *evidence;

	if (record->status != STATUS_FAIL || !record->failure.is_short || record->failure.crashed)
		return;
	evidence = host_find_contention(t->host, &attempt->demand);
	if (evidence) {
		record->status = STATUS_BLOCKED;
		snprintf(record->reason, sizeof(record->reason), "%s", evidence);
	} else if (attempt->demand.count > 1 && host_free_counters(t->host) < 0) {
		test_note(
			t,
			"pinned perf events on the host would look like this; to rule them out, " PERF_REMEDY);
	}
	free(evidence);
}

static void try_once(const struct host *host, const struct planned_case *c,
		     const struct case_options *options, struct attempt *attempt)
{
	struct test_run t = { .host = host,
			      .pmu = host_usual_vpmu(host),
			      .counter = c->counter,
			      .args = c->args,
			      .seed = options->seed,
			      .thorough = options->thorough,
			      .attempt = attempt };

	*attempt = (struct attempt){ .record.status = STATUS_PASS };
	if (!check_needs(&t, c))
		return;
	c->test->run(&t);
	pool_finish_steps();
	if (!attempt->checks)
		test_error(&t, "the case checked nothing");
	pool_end_case(!test_has_verdict(&t) || attempt->record.status == STATUS_SKIP);
	blame_contention(&t);
}

/* A case that fails is tried again only if it says itself that the failure is in doubt. */
static void try_until_sharp(const struct host *host, const struct planned_case *c,
			    const struct case_options *options, struct attempt *attempt)
{
	for (int i = 0; i < MAX_ATTEMPTS; i++) {
		try_once(host, c, options, attempt);
		if (!attempt->disturbed || attempt->record.failure.crashed)
			return;
	}
}

static int severity(enum status status)
{
	return status == STATUS_FAIL ? 2 : status != STATUS_PASS;
}

void run_case(const struct host *host, const struct planned_case *c,
	      const struct case_options *options, struct case_record *record,
	      atomic_uint *heartbeat)
{
	double started = monotonic_seconds();
	unsigned int runs = 0, passes = 0;
	struct attempt attempt;

	for (unsigned int i = 0; i < options->repeat; i++) {
		enum status status;

		try_until_sharp(host, c, options, &attempt);
		status = attempt.record.status;
		if (!i || severity(status) > severity(record->status))
			*record = attempt.record;
		if (status == STATUS_SKIP)
			break;
		/* A run that the host starved says nothing about flakiness. */
		runs += status != STATUS_BLOCKED;
		passes += status == STATUS_PASS;
		atomic_fetch_add(heartbeat, 1);
	}
	if (options->repeat > 1) {
		record->runs = runs;
		record->passes = passes;
	}
	record->seconds = monotonic_seconds() - started;
}
