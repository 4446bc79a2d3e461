// SPDX-License-Identifier: GPL-2.0-only
/* Intel's slots event, on GP counters and on fixed counter 3. */
#include "slots.h"

#include <inttypes.h>

#define SLOTS_ISOLATION_RULE \
	SLOTS_RULE "; " RULE_KVM("a guest's counters count only while that guest runs")

/*
 * A halt lasts milliseconds, in which a running core would offer a slot or more for each tick of
 * the TSC. Entering and leaving the guest, even with cold caches, takes a far smaller share.
 */
#define MIN_HALTED_TICKS_PER_SLOT 32
#define HOST_LOOP_LENGTH	  2000
/* What perf calls fixed counter 3. It is no event of a GP counter. */
#define PERF_SLOTS_ALIAS 0x0400

/* On some CPUs without the event its encoding counts something else, so only the host can say. */
static uint64_t slots_counters(const struct pmu *hardware)
{
	if (!pmu_has_event(hardware, EVENT_SLOTS))
		return 0;
	return pmu_gp_mask(hardware) |
	       (pmu_fixed_mask(hardware) & BIT64(fixed_counter(SLOTS_FIXED_COUNTER).bit));
}

static void plan_each_counter(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)thorough;
	for_each_counter(c, slots_counters(hardware))
		plan_variant_on(planner, &(struct case_args){ 0 }, c, NULL);
}

static void plan_workloads(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)thorough;
	for (const struct workload *w = workloads; w < workloads + NR_WORKLOADS; w++)
		for_each_counter(c, slots_counters(hardware))
			plan_variant_on(planner, &(struct case_args){ .row = w }, c, w->name);
}

static bool require_slots(struct test_run *t)
{
	return t->counter.fixed || test_require_event(t, EVENT_SLOTS);
}

static void slots_width(struct test_run *t)
{
	const struct workload *workload = t->args.row;
	struct width width = core_width(&t->host->cpu);
	struct bracket cycles;
	struct meter m;
	uint64_t slots;

	if (!require_slots(t))
		return;
	m = meter_new(test_guest(t), t->counter, EVENT_SLOTS);
	bracket_open(&cycles, m.guest, spare_counter(t), EVENT_CYCLES);
	meter_start(&m);
	bracket_work(&cycles, workload);
	meter_stop(&m);
	bracket_close(&cycles, workload->when);

	/* The meter's own bounds hold slots against instructions. */
	slots = meter_expect(&m, workload->when);
	expect_in_proportion(&cycles, slots, width.shared ? width.least / 2.0 : width.least,
			     width.most, workload->when);
	if (!test_has_verdict(t))
		test_note(t, "%.1f slots a cycle", (double)slots / (double)cycles.outer);
}

VPMU_TEST(slots_width) = {
	.name = "slots.width",
	.proves = "Slots cover every instruction and keep pace with cycles, used or not.",
	.rule = SLOTS_RULE,
	.vendor = VENDOR_INTEL,
	.plan = plan_workloads,
	.run = slots_width,
};

/* Leaves the counter running, and returns its count so far. */
static uint64_t start_counting(struct meter *m)
{
	meter_start(m);
	guest_do(m->guest, &op_loop, LOOP_LENGTH / 4);
	return meter_expect(m, "in a plain loop");
}

static void slots_halted(struct test_run *t)
{
	uint64_t before, gained, ticks;
	struct meter m;

	if (!require_slots(t))
		return;
	m = meter_new(test_guest(t), t->counter, EVENT_SLOTS);
	before = start_counting(&m);
	ticks = guest_noise(m.guest).ticks;
	guest_do(m.guest, &op_hlt, 1);
	gained = meter_read(&m) - before;
	ticks = guest_noise(m.guest).ticks - ticks;

	EXPECT(t, guest_sleeps(m.guest) == 1, "the vCPU sleeps at HLT, with nothing to wake it",
	       "it ran on");
	if (test_check(t, gained <= ticks / MIN_HALTED_TICKS_PER_SLOT))
		return;
	/* A system management interrupt may have been counted. A bug will show again. */
	test_disturbed(t);
	test_fail(t,
		  TEXT("at most %" PRIu64 " slots across a halt of %" PRIu64 " TSC ticks",
		       ticks / MIN_HALTED_TICKS_PER_SLOT, ticks),
		  TEXT("%" PRIu64, gained));
}

VPMU_TEST(slots_halted) = {
	.name = "slots.halted",
	.proves = "A halted guest has no slots.",
	.rule = SLOTS_ISOLATION_RULE,
	.vendor = VENDOR_INTEL,
	.plan = plan_each_counter,
	.run = slots_halted,
};

static void slots_host(struct test_run *t)
{
	uint32_t msr = pmu_saved_counter_msr(&t->pmu, t->counter);
	uint64_t before, after;
	struct meter m;
	bool read;

	if (!require_slots(t))
		return;
	m = meter_new(test_guest(t), t->counter, EVENT_SLOTS);
	start_counting(&m);
	read = vmm_get_msr(m.guest, msr, &before);
	for (int i = 0; i < HOST_LOOP_LENGTH; i++)
		asm volatile("");
	read &= vmm_get_msr(m.guest, msr, &after);
	EXPECT(t, read, TEXT("KVM_GET_MSRS reads %s", msr_name(msr).text), "refused");
	EXPECT(t, after == before, "a guest has no slots while only the host runs",
	       TEXT("it gained %" PRIu64, after - before));
}

VPMU_TEST(slots_host) = {
	.name = "slots.host",
	.proves = "The slots in which the host runs are not the guest's.",
	.rule = SLOTS_ISOLATION_RULE,
	.vendor = VENDOR_INTEL,
	.plan = plan_each_counter,
	.run = slots_host,
};

static void slots_filter(struct test_run *t)
{
	uint64_t code = pmu_event_code(&t->pmu, EVENT_SLOTS);
	struct filter own = filter_naming(KVM_PMU_EVENT_DENY, t->counter, code), kin = { 0 };
	struct meter m;

	if (!require_slots(t))
		return;
	m = meter_new(test_guest(t), t->counter, EVENT_SLOTS);
	expect_filter_both_ways(&m, &own, true, &op_cache_miss, "that names the counter's slots");

	filter_add(&kin, pmu_event_code(&t->pmu, EVENT_BACKEND_BOUND));
	filter_add(&kin, PERF_SLOTS_ALIAS);
	if (t->counter.fixed)
		filter_add(&kin, code);
	else
		kin.fixed_bitmap = BIT64(SLOTS_FIXED_COUNTER);
	expect_filter_both_ways(&m, &kin, false, &op_cache_miss,
				"that names only other ways to count slots");
}

VPMU_TEST(slots_filter) = {
	.name = "slots.filter",
	.proves = "A filter treats the slots event and fixed counter 3 as two separate things.",
	.rule = FILTER_RULE,
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_FILTER,
	.plan = plan_each_counter,
	.run = slots_filter,
};
