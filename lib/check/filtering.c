// SPDX-License-Identifier: GPL-2.0-only
#include "vpmu/filtering.h"

#include "vpmu/vmm.h"

#define PROVOKING_LENGTH 100

const struct op *provoking_op(enum event_id event)
{
	switch (event) {
	case EVENT_BRANCHES:
	case EVENT_BRANCH_MISSES:
	case EVENT_BAD_SPECULATION:
	case EVENT_FRONTEND_BOUND:
		return &op_coin_flip;
	default:
		return &op_cache_miss;
	}
}

void expect_filter_both_ways(struct meter *m, struct filter *filter, bool named,
			     const struct op *op, const char *description)
{
	static const uint32_t actions[] = { KVM_PMU_EVENT_DENY, KVM_PMU_EVENT_ALLOW };
	/* Only reference cycles need a plain loop to be long. */
	uint64_t length =
		op == &op_loop && !event_is_exact(m->event) ? LOOP_LENGTH : PROVOKING_LENGTH;

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		bool allow = actions[i] == KVM_PMU_EVENT_ALLOW;

		filter->action = actions[i];
		vmm_set_filter(m->guest, filter);
		m->denied = named != allow;
		meter_write(m, 0);
		meter_measure(m, op, length);
		meter_expect(m,
			     TEXT("under %s list %s", allow ? "an allow" : "a deny", description));
	}
}

void expect_counted(struct meter *m, const char *expected)
{
	struct test_run *t = guest_test(m->guest);

	if (!test_check(t, meter_read(m)))
		test_fail_short(t, expected, "0");
}
