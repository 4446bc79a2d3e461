// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks that the tests of KVM_SET_PMU_EVENT_FILTER share. A meter is a guest's counter with the
 * count that it must show, and an op is a few instructions for the guest to run in a loop.
 */
#include "filter_checks.h"

#include "vpmu/vmm.h"

#define SHORT_LOOP_LENGTH 100 /* iterations */

static bool has_fast_iterations(const struct op *op)
{
	return !op->cache_misses && !op->coin_flips && !op->exits;
}

void expect_as_deny_and_allow_list(struct meter *m, struct filter *filter, enum filter_match match,
				   const struct op *op, const char *description)
{
	static const uint32_t actions[] = { KVM_PMU_EVENT_DENY, KVM_PMU_EVENT_ALLOW };
	/*
	 * Reference cycles tick so slowly that a short, fast loop could count 0 of them. For
	 * simplicity, every inexact event gets the long loop.
	 */
	uint64_t iterations = has_fast_iterations(op) && !event_is_exact(m->event) ?
				      LOOP_LENGTH :
				      SHORT_LOOP_LENGTH;

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		bool allow = actions[i] == KVM_PMU_EVENT_ALLOW;

		filter->action = actions[i];
		vmm_set_filter(m->guest, filter);
		/* meter_expect() expects 0 from a denied counter, and otherwise the full count. */
		m->denied = (match == FILTER_MATCHES) != allow;
		meter_write(m, 0);
		meter_measure(m, op, iterations);
		meter_expect(m,
			     TEXT("under %s list %s", allow ? "an allow" : "a deny", description));
	}
}

void expect_nonzero_count(struct meter *m, const char *expected)
{
	struct quantity count = observe_counter(m);

	/* EXPECT_COUNT() lets the suite blame a count of 0 on a host with no free counter. */
	EXPECT_COUNT(guest_test(m->guest), "count.moves", IS_AT_LEAST(count, 1), expected, NULL);
}
