// SPDX-License-Identifier: GPL-2.0-only
/* AMD has no event for slots. It has one for each thing that can become of a slot. */
#include <inttypes.h>

#include "slots.h"

#define AMD_EVENT(event, mask)                                             \
	((uint64_t)((event) >> 8) << 32 | (mask) << EVENTSEL_UMASK_SHIFT | \
	 ((event)&ARCH_PERFMON_EVENTSEL_EVENT))

enum fate {
	FATE_USED,
	FATE_FRONT_END,
	FATE_BACK_END,
	FATE_SIBLING,
	NR_FATES
};

/* Each counts on the GP counter of its own number; cycles count on the next. */
static const uint64_t fate_events[NR_FATES] = {
	[FATE_USED] = AMD_EVENT(0xaa, 0x07),
	[FATE_FRONT_END] = AMD_EVENT(0x1a0, 0x01),
	[FATE_BACK_END] = AMD_EVENT(0x1a0, 0x1e),
	[FATE_SIBLING] = AMD_EVENT(0x1a0, 0x60),
};

static void start_fates(struct guest *g)
{
	for_each_counter(c, LOW_BITS(NR_FATES)) {
		guest_wrmsr(g, pmu_counter_msr(guest_pmu(g), c), 0);
		if (!guest_globally_enabled(g, c))
			guest_set_global_enable(g, c, true);
		guest_wrmsr(g, pmu_selector_msr(guest_pmu(g), c),
			    fate_events[c.index] | ARCH_PERFMON_EVENTSEL_OS |
				    ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_ENABLE);
	}
}

static void stop_fates(struct guest *g)
{
	for_each_counter(c, LOW_BITS(NR_FATES))
		guest_wrmsr(g, pmu_selector_msr(guest_pmu(g), c), fate_events[c.index]);
}

static void slots_dispatch(struct test_run *t)
{
	const struct workload *workload = t->args.row;
	struct width width = core_width(&t->host->cpu);
	uint64_t slots[NR_FATES] = { 0 }, sum = 0;
	struct bracket cycles;
	struct guest *g;

	if (width.least != width.most) {
		test_skip(t, "the suite knows the dispatch-slot events of Zen 4 and Zen 5 only");
		return;
	}
	g = test_guest(t);
	bracket_open(&cycles, g, gp_counter(NR_FATES), EVENT_CYCLES);
	start_fates(g);
	bracket_work(&cycles, workload);
	stop_fates(g);
	bracket_close(&cycles, workload->when);
	for_each_counter(c, LOW_BITS(NR_FATES)) {
		slots[c.index] = guest_rdmsr(g, pmu_counter_msr(&t->pmu, c));
		sum += slots[c.index];
	}

	test_note(t,
		  "%" PRIu64 " slots used, %" PRIu64 " lost to the front end, %" PRIu64
		  " to the back end and %" PRIu64 " to the sibling",
		  slots[FATE_USED], slots[FATE_FRONT_END], slots[FATE_BACK_END],
		  slots[FATE_SIBLING]);
	/* The used slots can be too few for the sum to miss them. */
	if (!test_check(t, slots[FATE_USED] >= workload->iterations))
		test_fail_short(t,
				TEXT("at least %" PRIu64 " dispatched operations %s",
				     workload->iterations, workload->when),
				TEXT("%" PRIu64, slots[FATE_USED]));
	/* The sibling's slots are part of the sum, so it makes no difference. */
	expect_in_proportion(&cycles, sum, width.least, width.most, workload->when);
}

static void plan_workloads(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)hardware;
	(void)thorough;
	for (const struct workload *w = workloads; w < workloads + NR_WORKLOADS; w++)
		plan_variant(planner, &(struct case_args){ .row = w }, "%s", w->name);
}

VPMU_TEST(slots_dispatch) = {
	.name = "slots.dispatch",
	.proves = "AMD's used and unused dispatch slots add up to the core's width times cycles.",
	.rule = "AMD PPR for family 19h model 11h, Pipeline Utilization",
	.vendor = VENDOR_AMD,
	.needs = NEEDS_CORE_MSRS,
	.plan = plan_workloads,
	.run = slots_dispatch,
};
