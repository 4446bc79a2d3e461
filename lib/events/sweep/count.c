// SPDX-License-Identifier: GPL-2.0-only
/* The test sweep.count compares a guest's count of one event with the host's, for the same code. */
#include <inttypes.h>

#include "events/sweep/agreement.h"
#include "events/sweep/probe.h"

#define USUAL_ROUNDS 3

/* Guest and host take turns, so that a change in the host's load reaches both. */
static bool compare(struct probe *p, unsigned int count, uint64_t iterations, struct agreement *a)
{
	struct rounds rounds = { .count = count, .iterations = iterations };

	for (unsigned int i = 0; i < count; i++) {
		/* An extra exit is one that the guest's code did not cause, as for an IRQ. */
		uint64_t exits_before = observe_extra_exits(p->guest).n;

		rounds.guest[i] = probe_guest(p, iterations, i);
		rounds.extra_exits[i] = observe_extra_exits(p->guest).n - exits_before;
		if (test_has_verdict(p->t) || !probe_host(p, iterations, i, &rounds.host[i]))
			return false;
	}
	*a = judge_rounds(&rounds);
	return true;
}

static void report(struct test_run *t, const struct agreement *a)
{
	static const char *const meanings[] = {
		[ONLY_ON_HOST] = "the event counts on the host and not in the guest",
		[ONLY_IN_GUEST] = "the event counts in the guest and not on the host",
		[GUEST_TOO_LOW] = "too few for the host's noise to explain",
		[GUEST_TOO_HIGH] = "too many for the host's noise to explain",
	};
	const char *host = a->host_low == a->host_high ?
				   TEXT("%" PRIu64, a->host_low) :
				   TEXT("%" PRIu64 " to %" PRIu64, a->host_low, a->host_high);

	test_measure(t, "sweep.host_low", in_events(a->host_low));
	test_measure(t, "sweep.host_high", in_events(a->host_high));
	if (a->kind == NOT_TRIGGERED) {
		test_measure(t, "sweep.guest", in_events(a->guest));
		test_skip(t, NOT_TRIGGERED_REASON);
		return;
	}
	if (EXPECT_COUNT(t, "sweep.agrees", IS_BETWEEN(in_events(a->guest), a->min, a->max),
			 TEXT("%" PRIu64 " to %" PRIu64 " in the guest, since the host counts %s",
			      a->min, a->max, host),
			 TEXT("%" PRIu64 ": %s", a->guest, meanings[a->kind])))
		test_note(t, "agrees: host %s, guest %" PRIu64, host, a->guest);
}

static void run(struct test_run *t)
{
	struct agreement a;
	struct probe p;

	/* The workload does not trigger most events, and one round is enough to show that. */
	if (!probe_start(&p, t, t->args.row) || !compare(&p, 1, SHORT_WORKLOAD, &a))
		return;
	if (a.kind != NOT_TRIGGERED && !compare(&p, USUAL_ROUNDS, SHORT_WORKLOAD, &a))
		return;
	/* More rounds measure the noise better, and longer ones dilute the cost of starting. */
	if (!a.is_conclusive && !compare(&p, MAX_ROUNDS, LONG_WORKLOAD, &a))
		return;
	report(t, &a);
}

const struct test sweep_count_test = {
	.name = "sweep.count",
	.proves = "A guest can program the event, and counts what the host does for the same code.",
	.per_cpu = true,
	.run = run,
};
