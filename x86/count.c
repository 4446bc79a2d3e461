// SPDX-License-Identifier: GPL-2.0-only
/* Every event on every counter, with workloads that cause no exit. */
#include <inttypes.h>

#include "vpmu.h"

/* Long enough that a cache event cannot pass for branches, whatever a cold start adds. */
#define QUIET_LOOP_LENGTH 2500
#define PROVOCATIONS	  200

static void plan_events(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)thorough;
	for (enum event_id event = 0; event < NR_EVENTS; event++) {
		const char *name = arch_events[event].name;
		struct case_args args = { .number = event, .event = name };

		if (pmu_has_event(hardware, event))
			plan_variant(planner, &args, "%s", name);
		for_each_counter(c, pmu_fixed_mask(hardware))
			if (fixed_counter_event(c) == event)
				plan_variant_on(planner, &args, c, name);
	}
}

static bool event_can_be_judged(struct test_run *t, enum event_id event)
{
	const struct erratum *erratum = find_erratum(&t->host->cpu, ERRATUM_UNRELIABLE, event);

	if (erratum)
		test_skip(t, "erratum %s makes the event unreliable", erratum->name);
	else if (!t->counter.fixed)
		test_require_event(t, event);
	return !test_has_verdict(t);
}

static void count_event(struct test_run *t)
{
	enum event_id event = t->args.number;
	struct meter m;

	if (!event_can_be_judged(t, event))
		return;
	m = meter_new(test_guest(t), t->counter, event);
	meter_measure(&m, &op_loop, QUIET_LOOP_LENGTH);
	meter_expect_and_zero(&m, "in a plain loop");

	/* This also tells cycles and slots from instructions. */
	meter_measure(&m, provoking_op(event), PROVOCATIONS);
	meter_expect(&m, TEXT("in %s", provoking_op(event)->name));
}

VPMU_TEST(count_event) = {
	.name = "count",
	.proves =
		"Every counter counts each architectural event: instructions and branches exactly.",
	.rule = RULE_ARCH("Pre-defined Architectural Performance Events"),
	.per_cpu = true,
	.counters = EACH_GP_COUNTER,
	.plan = plan_events,
	.run = count_event,
};

/* Alone, a guest counter lands wherever host perf likes. Only this uses every physical one. */
static void count_together(struct test_run *t)
{
	struct guest *g = test_guest(t);
	struct meter meters[NR_COUNTER_BITS];
	uint64_t counters = pmu_gp_mask(&t->pmu) | BIT64(t->counter.bit);

	for_each_counter(c, counters)
		meters[c.bit] = meter_new(g, c, usual_event(c));
	for_each_counter(c, counters)
		meter_start(&meters[c.bit]);
	guest_do(g, &op_loop, LOOP_LENGTH);
	meter_expect(&meters[t->counter.bit], "while every GP counter counts branches");
}

VPMU_TEST(count_together) = {
	.name = "count.together",
	.proves = "Every counter counts while all the GP counters are in use.",
	.rule = RULE_ARCH("Architectural Performance Monitoring"),
	.per_cpu = true,
	.counters = EACH_COUNTER,
	.run = count_together,
};

static void count_tsc(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), t->counter, EVENT_REF_CYCLES);
	const struct step *outer_start, *inner_start, *inner_end, *outer_end;
	uint64_t count, inner, outer, exits = guest_noise(m.guest).extra_exits;

	outer_start = guest_do(m.guest, &op_rdtsc, 1);
	meter_start(&m);
	inner_start = guest_do(m.guest, &op_rdtsc, 1);
	guest_do(m.guest, &op_loop, LOOP_LENGTH * 4);
	inner_end = guest_do(m.guest, &op_rdtsc, 1);
	meter_stop(&m);
	outer_end = guest_do(m.guest, &op_rdtsc, 1);
	count = meter_expect(&m, "in a plain loop");
	inner = step_value(inner_end) - step_value(inner_start);
	outer = step_value(outer_end) - step_value(outer_start);

	EXPECT(t, count <= outer,
	       TEXT("no more reference cycles than the %" PRIu64 " TSC ticks", outer),
	       TEXT("%" PRIu64, count));
	/* The TSC runs on while the host does, and while the core changes its frequency. */
	if (count < inner / 2 && guest_noise(m.guest).extra_exits != exits)
		test_disturbed(t);
	else
		EXPECT(t, count >= inner / 2,
		       TEXT("about as many reference cycles as the %" PRIu64 " TSC ticks", inner),
		       TEXT("%" PRIu64, count));
}

static void plan_fixed_counter_of(struct planner *planner, const struct pmu *hardware,
				  enum event_id event)
{
	for_each_counter(c, pmu_fixed_mask(hardware))
		if (fixed_counter_event(c) == event)
			plan_variant_on(planner, &(struct case_args){ 0 }, c, NULL);
}

static void plan_tsc(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)thorough;
	plan_fixed_counter_of(planner, hardware, EVENT_REF_CYCLES);
}

VPMU_TEST(count_tsc) = {
	.name = "count.tsc",
	.proves = "Fixed counter 2 keeps step with the TSC.",
	.rule = RULE_SDM("Fixed-Function Performance Counters"),
	.plan = plan_tsc,
	.run = count_tsc,
};

static void count_agree(struct test_run *t)
{
	struct meter fixed = test_meter(t);
	struct meter gp = meter_new(fixed.guest, gp_counter(0), fixed.event);
	uint64_t on_fixed, on_gp;

	/* In ring 3 alone, so that both start and stop on the same instructions. */
	fixed.rings = gp.rings = IN_USER;
	meter_start(&fixed);
	meter_start(&gp);
	guest_enter_ring(gp.guest, RING_USER);
	guest_do(gp.guest, &op_cache_miss, PROVOCATIONS);
	guest_enter_ring(gp.guest, RING_KERNEL);
	on_gp = meter_expect(&gp, "in a loop of cache misses");
	on_fixed = meter_expect(&fixed, "in a loop of cache misses");
	EXPECT(t, on_fixed >= on_gp - on_gp / 8 && on_fixed <= on_gp + on_gp / 8,
	       TEXT("within an eighth of the %" PRIu64 " cycles that a GP counter saw", on_gp),
	       TEXT("%" PRIu64, on_fixed));
}

static void plan_agree(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)thorough;
	plan_fixed_counter_of(planner, hardware, EVENT_CYCLES);
}

VPMU_TEST(count_agree) = {
	.name = "count.agree",
	.proves = "Fixed counter 1 counts the same cycles as a GP counter does.",
	.rule = RULE_SDM("Fixed-Function Performance Counters"),
	.plan = plan_agree,
	.run = count_agree,
};
