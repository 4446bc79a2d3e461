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

static uint64_t count_with(struct meter *m, uint64_t modifiers)
{
	m->modifiers = modifiers;
	meter_write(m, 0);
	meter_measure(m, &op_loop, LOOP_LENGTH);
	return meter_read(m);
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
	uint64_t count = count_with(m, EVENTSEL_CMASK(cmask));

	/* KVM's own counts ignore the mask, but it makes none for branches here. */
	EXPECT(guest_test(m->guest), !count,
	       TEXT("0 cycles with %u branches or more: the counter mask applies", cmask),
	       TEXT("%" PRIu64, count));
}

static void expect_always(struct meter *m)
{
	struct test_run *t = guest_test(m->guest);
	uint64_t count = count_with(m, ALWAYS);

	/* Each iteration waits for two multiplications. */
	if (!test_check(t, count >= LOOP_LENGTH * 2))
		test_fail_short(
			t,
			TEXT("at least %d cycles with fewer than %d branches: the mask inverted",
			     LOOP_LENGTH * 2, IMPOSSIBLE_BRANCHES_PER_CYCLE),
			TEXT("%" PRIu64, count));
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

VPMU_TEST(count_cmask) = {
	.name = "count.cmask",
	.proves = "A selector's counter mask and its inversion reach the hardware.",
	.rule = RULE_ARCH("Architectural Performance Monitoring Version 1"),
	.counters = EACH_GP_COUNTER,
	.run = count_cmask,
};

/* Edge detection counts the rises of a condition. This one always holds, so it hardly rises. */
static void count_edge(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), t->counter, EVENT_BRANCHES);
	uint64_t rises;

	expect_always(&m);
	rises = count_with(&m, ALWAYS | ARCH_PERFMON_EVENTSEL_EDGE);
	EXPECT(t, rises < LOOP_LENGTH / 2,
	       "hardly any rises of a condition that holds in every cycle: edge detection applies",
	       TEXT("%" PRIu64, rises));
}

VPMU_TEST(count_edge) = {
	.name = "count.edge",
	.proves = "A selector's edge detection reaches the hardware.",
	.rule = RULE_ARCH("Architectural Performance Monitoring Version 1"),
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

VPMU_TEST(count_unit_mask) = {
	.name = "count.unit_mask",
	.proves = "A change to a selector's unit mask alone reaches the hardware.",
	.rule = RULE_ARCH("Architectural Performance Monitoring Version 1"),
	.counters = EACH_GP_COUNTER,
	.run = count_unit_mask,
};

/* Event 0x1c2 counts microcoded operations on Zen 3 and later, and this loop has none. */
static void count_high_event(struct test_run *t)
{
	struct meter m = test_meter(t);
	uint64_t count;

	expect_plain(&m);
	count = count_with(&m, BIT64(32));
	EXPECT(t, count < meter_bounds(&m).min || count > meter_bounds(&m).max,
	       "event 0x1c2 is not event 0xc2, branches: the high event bits reach the hardware",
	       TEXT("%" PRIu64 ", just as many as there were branches", count));
}

VPMU_TEST(count_high_event) = {
	.name = "count.high_event",
	.proves = "The high bits of an AMD event reach the hardware.",
	.rule = RULE_APM,
	.like = FIX_AMD_HIGH_EVENT_BITS_DROPPED,
	.vendor = VENDOR_AMD,
	.counters = EACH_GP_COUNTER,
	.run = count_high_event,
};
