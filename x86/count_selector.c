// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bits of a selector that change what it counts. Each step changes one field of a selector that
 * has just run, so that KVM is tempted to keep its perf event.
 */
#include <inttypes.h>

#include "vpmu.h"

/* No core retires this many. */
#define IMPOSSIBLE_BRANCHES_PER_CYCLE 15

#define NEVER  EVENTSEL_CMASK(IMPOSSIBLE_BRANCHES_PER_CYCLE)
#define ALWAYS (NEVER | ARCH_PERFMON_EVENTSEL_INV)

/* AMD reserves the larger counter masks on some of its cores. */
#define LAST_AMD_CMASK	 16
#define LAST_INTEL_CMASK 128

static struct quantity count_with(struct meter *m, uint64_t modifiers)
{
	m->modifiers = modifiers;
	meter_write(m, 0);
	meter_measure(m, &op_loop, LOOP_LENGTH);
	return observe_counter(m);
}

static void expect_plain(struct meter *m)
{
	m->modifiers = 0;
	meter_write(m, 0);
	meter_measure(m, &op_loop, LOOP_LENGTH);
	meter_expect(m, "with no other bit in the selector");
}

/* With a counter mask the event is a cycle in which at least that many of the events occur. */
static void expect_never(struct meter *m, unsigned int cmask)
{
	struct quantity count = quantity_in(count_with(m, EVENTSEL_CMASK(cmask)), "cycles");

	/* KVM's own counts ignore the mask, but it makes none for branches here. */
	EXPECT_THAT(guest_test(m->guest), "cmask.never", IS_EXACTLY(count, 0),
		    TEXT("0 cycles with %u branches or more: the counter mask applies", cmask),
		    NULL);
}

static void expect_always(struct meter *m)
{
	struct quantity count = quantity_in(count_with(m, ALWAYS), "cycles");

	/* Each iteration waits for two multiplications. */
	EXPECT_COUNT(guest_test(m->guest), "cmask.inverted", IS_AT_LEAST(count, LOOP_LENGTH * 2),
		     TEXT("at least %d cycles with fewer than %d branches: the mask inverted",
			  LOOP_LENGTH * 2, IMPOSSIBLE_BRANCHES_PER_CYCLE),
		     NULL);
}

static void count_cmask(struct test_run *t)
{
	unsigned int last = pmu_is_intel(&t->pmu) ? LAST_INTEL_CMASK : LAST_AMD_CMASK;
	struct meter m = test_meter(t);

	expect_plain(&m);
	for (unsigned int cmask = last; cmask > IMPOSSIBLE_BRANCHES_PER_CYCLE; cmask /= 2)
		expect_never(&m, cmask);
	expect_never(&m, IMPOSSIBLE_BRANCHES_PER_CYCLE);
	expect_always(&m);
}

/*
 * With a counter mask a counter counts cycles, not events. KVM must pass those bits on to perf, and
 * must not reuse a perf event that was made without them.
 */
VPMU_TEST(count_cmask) = {
	.name = "count.cmask",
	.proves = "A selector's counter mask and its inversion reach the hardware.",
	.rule = RULE_SELECTOR("CMASK and INV", "CntMask and Inv"),
	.aimed_at = "reprogram_counter()",
	.counters = EACH_GP_COUNTER,
	.run = count_cmask,
};

static void count_edge(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), t->counter, EVENT_BRANCHES);
	struct quantity rises;

	expect_always(&m);
	rises = quantity_in(count_with(&m, ALWAYS | ARCH_PERFMON_EVENTSEL_EDGE), "rises");
	EXPECT_THAT(
		t, "edge.rises", IS_AT_MOST(rises, LOOP_LENGTH / 2 - 1),
		"hardly any rises of a condition that holds in every cycle: edge detection applies",
		NULL);
}

/*
 * Edge detection counts the rises of a condition, so one that always holds gives next to nothing.
 * Without the bit, the same selector counts every cycle.
 */
VPMU_TEST(count_edge) = {
	.name = "count.edge",
	.proves = "A selector's edge detection reaches the hardware.",
	.rule = RULE_SELECTOR("E (edge detect)", "Edge"),
	.aimed_at = "reprogram_counter()",
	.counters = EACH_GP_COUNTER,
	.run = count_edge,
};

/* Without its unit mask the event is another, or none. What that counts does not matter. */
static void count_unit_mask(struct test_run *t)
{
	struct meter m;

	if (!test_require_event(t, EVENT_LLC_MISSES))
		return;
	m = meter_new(test_guest(t), t->counter, EVENT_LLC_MISSES);
	if (pmu_has_global_ctrl(&t->pmu))
		guest_set_global_enable(m.guest, t->counter, true);
	guest_wrmsr(m.guest, pmu_selector_msr(&t->pmu, t->counter),
		    (meter_code(&m) & ~ARCH_PERFMON_EVENTSEL_UMASK) | ARCH_PERFMON_EVENTSEL_OS |
			    ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_ENABLE);
	meter_start(&m);
	meter_write(&m, 0);
	guest_do(m.guest, &op_cache_miss, LOOP_LENGTH / 4);
	meter_expect(&m, "after a change to the running counter's unit mask alone");
}

/*
 * The unit mask is part of the event's name. If KVM keeps a perf event across a change to it alone,
 * the counter goes on with the old event.
 */
VPMU_TEST(count_unit_mask) = {
	.name = "count.unit_mask",
	.proves = "A change to a selector's unit mask alone reaches the hardware.",
	.rule = RULE_SELECTOR("UMASK", "UnitMask"),
	.aimed_at = "pmc_resume_counter(), reprogram_counter()",
	.counters = EACH_GP_COUNTER,
	.run = count_unit_mask,
};

/* Event 0x1c2 counts microcoded operations on Zen 3 and later, and this loop has none. */
static void count_high_event(struct test_run *t)
{
	struct meter m = test_meter(t);
	struct quantity_bounds branches;
	struct quantity count;

	expect_plain(&m);
	count = quantity_in(count_with(&m, BIT64(32)), "events");
	branches = meter_limits(&m);
	EXPECT_THAT(
		t, "count.other_event", IS_OUTSIDE(count, branches.min, branches.max),
		"event 0x1c2 is not event 0xc2, branches: the high event bits reach the hardware",
		TEXT("%" PRIu64 ", just as many as there were branches", count.n));
}

/*
 * AMD's events have twelve bits, the top four in bits 35:32. If KVM cuts a selector to 32 bits on
 * its way to perf, event 0x1c2 counts branches.
 */
VPMU_TEST(count_high_event) = {
	.name = "count.high_event",
	.proves = "The high bits of an AMD event reach the hardware.",
	.rule = RULE_AMD(APM_SELECTORS ", EventSelect[11:8]"),
	.aimed_at = "reprogram_counter()",
	.similar_fixes = FIX_AMD_HIGH_EVENT_BITS_DROPPED,
	.vendor = VENDOR_AMD,
	.counters = EACH_GP_COUNTER,
	.run = count_high_event,
};
