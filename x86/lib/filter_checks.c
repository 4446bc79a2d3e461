// SPDX-License-Identifier: GPL-2.0-only
#include "filter_checks.h"

#include "vpmu/vmm.h"

#define PROVOKING_LENGTH 100

static bool is_quick(const struct op *op)
{
	return !op->cache_misses && !op->coin_flips && !op->exits;
}

void expect_as_deny_and_allow_list(struct meter *m, struct filter *filter, enum filter_match match,
				   const struct op *op, const char *description)
{
	static const uint32_t actions[] = { KVM_PMU_EVENT_DENY, KVM_PMU_EVENT_ALLOW };
	/* Only reference cycles need a plain loop to be long. */
	uint64_t length =
		is_quick(op) && !event_is_exact(m->event) ? LOOP_LENGTH : PROVOKING_LENGTH;

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		bool allow = actions[i] == KVM_PMU_EVENT_ALLOW;

		filter->action = actions[i];
		vmm_set_filter(m->guest, filter);
		m->denied = (match == FILTER_MATCHES) != allow;
		meter_write(m, 0);
		meter_measure(m, op, length);
		meter_expect(m,
			     TEXT("under %s list %s", allow ? "an allow" : "a deny", description));
	}
}

void expect_nonzero_count(struct meter *m, const char *expected)
{
	struct quantity count = observe_counter(m);

	EXPECT_COUNT(guest_test(m->guest), "count.moves", IS_AT_LEAST(count, 1), expected, NULL);
}
