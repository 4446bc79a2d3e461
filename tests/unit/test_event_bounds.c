// SPDX-License-Identifier: GPL-2.0-only
/* The bounds on each event are the ones that "explain" gives. Change lib/pmu/explain_events.c too.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "vpmu/work.h"

#define INSTRUCTIONS 160000
#define BRANCHES     40000
#define MISSES	     1000
#define COIN_FLIPS   8000
#define ENTRIES	     3 /* the first, and one after each exit */
#define TICKS	     1000000

#define FEWEST_CYCLES (INSTRUCTIONS / 16 + 20 * MISSES)
#define COLD_START    (256 * ENTRIES)

static const uint64_t explained[NR_EVENTS][2] = {
	[EVENT_CYCLES] = { FEWEST_CYCLES, 8 * TICKS },
	[EVENT_INSTRUCTIONS] = { INSTRUCTIONS, INSTRUCTIONS },
	[EVENT_REF_CYCLES] = { FEWEST_CYCLES / 256, 2 * TICKS },
	[EVENT_LLC_REFERENCES] = { MISSES / 2, 8 * MISSES + COLD_START },
	[EVENT_LLC_MISSES] = { MISSES / 2, 8 * MISSES + COLD_START },
	[EVENT_BRANCHES] = { BRANCHES, BRANCHES },
	[EVENT_BRANCH_MISSES] = { COIN_FLIPS / 8, COIN_FLIPS + BRANCHES / 8 + COLD_START },
	[EVENT_SLOTS] = { INSTRUCTIONS - BRANCHES, 128 * TICKS },
	[EVENT_BACKEND_BOUND] = { MISSES, 128 * TICKS },
	[EVENT_BAD_SPECULATION] = { COIN_FLIPS / 8, 128 * TICKS },
	[EVENT_FRONTEND_BOUND] = { COIN_FLIPS / 8, 128 * TICKS },
	[EVENT_RETIRING] = { (INSTRUCTIONS - BRANCHES) / 2, 128 * TICKS },
	[EVENT_LBR_INSERTS] = { 0, COLD_START },
};

static void bounds_are_as_explained(void **state)
{
	const struct cpu_model ice_lake = { .vendor = VENDOR_INTEL, .family = 6, .model = 0x6a };
	const struct work work = { .in[RING_KERNEL] = { .instructions = INSTRUCTIONS,
							.branches = BRANCHES,
							.entries = ENTRIES - 1,
							.cache_misses = MISSES,
							.coin_flips = COIN_FLIPS } };
	const struct noise noise = { .ticks = TICKS };

	(void)state;
	for (enum event_id event = 0; event < NR_EVENTS; event++) {
		struct bounds bounds = event_bounds(&ice_lake, event, IN_KERNEL, &work, &noise);

		assert_int_equal(bounds.min, explained[event][0]);
		assert_int_equal(bounds.max, explained[event][1]);
	}
}

static struct bounds exact(enum event_id event, unsigned int rings, struct work work,
			   struct noise noise)
{
	const struct cpu_model ice_lake = { .vendor = VENDOR_INTEL, .family = 6, .model = 0x6a };

	for (int ring = 0; ring < NR_RINGS; ring++)
		work.in[ring] = (struct ring_work){ .instructions = 1000, .branches = 100 };
	return event_bounds(&ice_lake, event, rings, &work, &noise);
}

static void a_pmi_allows_for_its_handler_and_no_more(void **state)
{
	const struct noise one = { .pmis = 1, .handler_writes = 2 };
	const struct work none = { 0 };

	(void)state;
	assert_int_equal(exact(EVENT_INSTRUCTIONS, IN_KERNEL, none, one).max, 1000 + 40);
	assert_int_equal(exact(EVENT_BRANCHES, IN_KERNEL, none, one).max, 100 + 9);
	assert_int_equal(exact(EVENT_INSTRUCTIONS, IN_USER, none, one).max, 1000 + 2);
}

static void a_direct_write_may_count_or_not_as_an_instruction_of_ring_0(void **state)
{
	const struct work work = { .direct_starts = 1, .direct_stops = 2 };
	const struct noise none = { 0 };

	(void)state;
	assert_int_equal(exact(EVENT_INSTRUCTIONS, IN_KERNEL, work, none).min, 999);
	assert_int_equal(exact(EVENT_INSTRUCTIONS, IN_KERNEL, work, none).max, 1002);
	assert_int_equal(exact(EVENT_INSTRUCTIONS, IN_USER, work, none).min, 1000);
	assert_int_equal(exact(EVENT_BRANCHES, IN_KERNEL, work, none).max, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bounds_are_as_explained),
		cmocka_unit_test(a_pmi_allows_for_its_handler_and_no_more),
		cmocka_unit_test(a_direct_write_may_count_or_not_as_an_instruction_of_ring_0),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
