// SPDX-License-Identifier: GPL-2.0-only
/* Compares a guest's count of one event with the host's. */
#include <inttypes.h>

#include "events/sweep/agreement.h"
#include "events/sweep/probe.h"
#include "events/sweep/tests.h"

#define USUAL_ROUNDS 3

/* The sides take turns, so that a change in the host's load reaches both. */
static bool compare(struct probe *p, unsigned int count, uint64_t iterations, struct agreement *a)
{
	struct rounds rounds = { .count = count, .iterations = iterations };

	for (unsigned int i = 0; i < count; i++) {
		struct workload workload = probe_workload(p, iterations, i);
		struct guest_count guest = probe_guest(p, workload);

		if (test_has_verdict(p->t) || !probe_host(p, workload, &rounds.host[i]))
			return false;
		rounds.guest[i] = guest.count;
		rounds.extra_exits[i] = guest.extra_exits;
	}
	*a = judge_rounds(&rounds);
	return true;
}

static const char *describe_host(char *text, const struct agreement *a)
{
	if (a->host_low == a->host_high)
		return format_text(text, "%" PRIu64, a->host_low);
	return format_text(text, "%" PRIu64 " to %" PRIu64, a->host_low, a->host_high);
}

static void report(struct test_run *t, const struct agreement *a)
{
	static const char *const meanings[] = {
		[ONLY_ON_HOST] = "the event counts on the host and not in the guest",
		[ONLY_IN_GUEST] = "the event counts in the guest and not on the host",
		[GUEST_TOO_LOW] = "too few for the host's noise to explain",
		[GUEST_TOO_HIGH] = "too many for the host's noise to explain",
	};
	char host[TEXT_SIZE];

	describe_host(host, a);
	test_measure(t, "sweep.host_low", in_events(a->host_low));
	test_measure(t, "sweep.host_high", in_events(a->host_high));
	if (a->kind == NOT_PROVOKED) {
		test_measure(t, "sweep.guest", in_events(a->guest));
		test_skip(t, NOT_PROVOKED_REASON);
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
	const struct sweep_case *c = t->args.row;
	struct agreement a;
	struct probe p;

	/* One round shows that an event is not provoked, and most are not. */
	if (!probe_start(&p, t, c->event) || !compare(&p, 1, SHORT_WORKLOAD, &a))
		return;
	if (a.kind != NOT_PROVOKED && !compare(&p, USUAL_ROUNDS, SHORT_WORKLOAD, &a))
		return;
	/* More rounds measure the noise better, and longer ones shrink what starting costs. */
	if (!a.is_clear && !compare(&p, MAX_ROUNDS, LONG_WORKLOAD, &a))
		return;
	report(t, &a);
}

const struct test sweep_count_test = {
	.name = "sweep.count",
	.proves = "A guest can program the event, and counts what the host does for the same code.",
	.per_cpu = true,
	.run = run,
};
