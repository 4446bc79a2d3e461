// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writing a counter while it runs. These count branches, or only ring 3: a counter of ring 0
 * instructions is reprogrammed by the WRMSR's own count, which would hide every bug here.
 */
#include <inttypes.h>

#include "vpmu.h"

#define REARM_RULE RULE_ARCH("Generating an Interrupt on Overflow")

/* Cycles can be many for little work, as when the host is interrupted, so this is generous. */
#define MAX_ROUNDS 1000

static const struct step *loop(struct meter *m, uint64_t iterations)
{
	const struct step *step;

	if (m->rings == IN_USER)
		guest_enter_ring(m->guest, RING_USER);
	step = guest_do(m->guest, &op_loop, iterations);
	guest_enter_ring(m->guest, RING_KERNEL);
	return step;
}

static struct meter start(struct test_run *t, uint64_t value)
{
	struct meter m = test_meter(t);

	pmi_route(m.guest, PMI_AS_VECTOR);
	m.interrupts = true;
	if (t->counter.fixed)
		m.rings = IN_USER;
	meter_write(&m, value);
	meter_start(&m);
	return m;
}

/* Loops until the counter has counted @events since it was written. */
static void count_at_least(struct meter *m, uint64_t events)
{
	struct test_run *t = guest_test(m->guest);
	uint64_t length = LOOP_LENGTH;

	for (int round = 0; round < MAX_ROUNDS && !test_has_verdict(t); round++) {
		loop(m, length);
		if (meter_expect(m, "since the running counter was written") >= events)
			return;
		length += LOOP_LENGTH;
	}
}

/* The time of the PMI is overflow.rearm_on_time's to judge; here it only has to come. */
static void overflow_rearm(struct test_run *t)
{
	struct meter m = start(t, 0);
	uint64_t counted;

	loop(&m, LOOP_LENGTH);
	counted = meter_expect(&m, "in a plain loop");
	meter_arm(&m, OVERFLOW_PERIOD);
	count_at_least(&m, 2 * counted + OVERFLOW_PERIOD);
	loop(&m, pmi_skid(t));
	expect_pmis(m.guest, 1, "after a negative value was written to the running counter");
}

VPMU_TEST(overflow_rearm) = {
	.name = "overflow.rearm",
	.proves = "Writing -N to a running counter makes it overflow and interrupt.",
	.rule = REARM_RULE,
	.like = FIX_REARM_KEEPS_OLD_PERIOD,
	.counters = EACH_COUNTER,
	.run = overflow_rearm,
};

static void overflow_rearm_on_time(struct test_run *t)
{
	struct meter m = start(t, 0);
	uint64_t before = 3 * pmi_skid(t);
	const struct step *after;
	int64_t late;

	loop(&m, before);
	meter_arm(&m, OVERFLOW_PERIOD);
	after = loop(&m, OVERFLOW_PERIOD + before + 2 * pmi_skid(t));
	expect_pmis(m.guest, 1, "after a negative value was written to the running counter");

	late = pmi_position(m.guest, after) - OVERFLOW_PERIOD;
	if (late > (int64_t)(before - pmi_skid(t)) && late < (int64_t)(before + pmi_skid(t)))
		test_fail(t, TEXT("a PMI %d branches after the write", OVERFLOW_PERIOD),
			  TEXT("late by the %" PRIu64
			       " that the counter had counted before the write",
			       before));
	expect_pmi_on_time(&m, after, OVERFLOW_PERIOD, "the write");
}

VPMU_TEST(overflow_rearm_on_time) = {
	.name = "overflow.rearm_on_time",
	.proves =
		"Writing -N to a running counter gives the PMI after N events, whatever it had counted.",
	.rule = REARM_RULE,
	.counters = EACH_GP_COUNTER,
	.run = overflow_rearm_on_time,
};

static void overflow_zeroed(struct test_run *t)
{
	struct meter m = start(t, 0);
	uint64_t counted;

	loop(&m, LOOP_LENGTH);
	counted = meter_expect(&m, "in a plain loop");
	meter_write(&m, 0);
	count_at_least(&m, 2 * counted);
	loop(&m, pmi_skid(t));
	expect_pmis(m.guest, 0, "after 0 was written to the running counter");
	meter_expect_status(&m, false, "after 0 was written to the running counter");
}

VPMU_TEST(overflow_zeroed) = {
	.name = "overflow.zeroed",
	.proves = "Writing 0 to a running counter does not make it overflow.",
	.rule = REARM_RULE,
	.counters = EACH_COUNTER,
	.run = overflow_zeroed,
};

/* KVM looks for a wrap whenever it reprograms a counter, and a lower value is none. */
static void overflow_rewound(struct test_run *t)
{
	const char *when = "after a running counter was set back to 0 and then reprogrammed";
	struct meter m = start(t, 0);

	loop(&m, LOOP_LENGTH);
	meter_write(&m, 0);
	meter_switch(&m, m.event, m.rings == IN_USER ? IN_BOTH_RINGS : IN_KERNEL);
	loop(&m, pmi_skid(t));
	expect_pmis(m.guest, 0, when);
	meter_expect_status(&m, false, when);
	meter_expect(&m, when);
}

VPMU_TEST(overflow_rewound) = {
	.name = "overflow.rewound",
	.proves = "Setting a running counter back is not taken for a wrap.",
	.rule = REARM_RULE,
	.counters = EACH_COUNTER,
	.run = overflow_rewound,
};

static void overflow_postponed(struct test_run *t)
{
	struct meter m = start(t, -LOOP_LENGTH);

	meter_write(&m, pmu_counter_max(&t->pmu, t->counter) / 2);
	loop(&m, LOOP_LENGTH + pmi_skid(t));
	expect_pmis(m.guest, 0, "from a running counter that was moved away from the wrap in time");
	meter_expect(&m, "since the running counter was written");
}

VPMU_TEST(overflow_postponed) = {
	.name = "overflow.postponed",
	.proves = "Writing a running counter that is about to overflow calls the overflow off.",
	.rule = REARM_RULE,
	.like = FIX_REARM_KEEPS_OLD_PERIOD,
	.counters = EACH_EXACT_COUNTER,
	.run = overflow_postponed,
};

static void overflow_resumed(struct test_run *t)
{
	uint64_t before = 3 * pmi_skid(t);
	struct meter m = start(t, -(before + OVERFLOW_PERIOD));
	const struct step *after;

	loop(&m, before);
	meter_stop(&m);
	loop(&m, OVERFLOW_PERIOD + pmi_skid(t));
	expect_pmis(m.guest, 0, "from a counter that was stopped short of the wrap");
	meter_start(&m);
	after = loop(&m, OVERFLOW_PERIOD + 2 * pmi_skid(t));
	expect_pmis(m.guest, 1, "once the counter was started again");
	expect_pmi_on_time(&m, after, OVERFLOW_PERIOD, "it was started again");
}

VPMU_TEST(overflow_resumed) = {
	.name = "overflow.resumed",
	.proves = "A counter that is stopped and started again overflows when its value says so.",
	.rule = REARM_RULE,
	.counters = EACH_GP_COUNTER,
	.run = overflow_resumed,
};
