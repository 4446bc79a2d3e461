// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programs one event of a vendor's table in a guest, and counts it over a workload in ring 3. It
 * also counts the same workload on the host, with perf.
 */
#include "events/sweep/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/contention.h"
#include "vpmu/perf.h"

#define WARM_UP_ITERATIONS 16
#define SEED_STRIDE	   0x9e3779b9u /* any odd number with mixed bits */

/* Leaves out a fixed counter that is so new that the suite does not know what it counts. */
static struct event_counters offered_counters(const struct pmu *pmu)
{
	struct event_counters offered = { 0 };

	for_each_counter(c, pmu_counter_mask(pmu))
		if (pmu_counter_msrs_are_known(pmu, c) && default_event_for(c) != NR_EVENTS)
			*(c.fixed ? &offered.fixed : &offered.gp) |= BIT64(c.index);
	return offered;
}

/* Older KVMs refuse to count an architectural event that CPUID 0xA marks as unavailable. */
static bool is_marked_unavailable(const struct pmu *pmu, uint64_t code)
{
	for (unsigned int id = 0; pmu_is_intel(pmu) && id < pmu->nr_events && id < NR_EVENTS; id++)
		if (arch_events[id].intel == (code & pmu_event_bits(pmu)))
			return !pmu_has_event(pmu, id);
	return false;
}

bool probe_start(struct probe *p, struct test_run *t, const struct table_event *event)
{
	struct event_counters offered = offered_counters(&t->pmu);
	const char *obstacle = why_unusable_in_guest(event, offered);
	uint64_t gp = event->counters.gp & offered.gp;
	uint64_t fixed = event->counters.fixed & offered.fixed;

	if (obstacle) {
		test_skip(t, "unusable in a guest: %s", obstacle);
		return false;
	}
	p->t = t;
	p->counter = first_counter_from(gp | fixed << INTEL_PMC_IDX_FIXED, 0);
	if (p->counter.fixed) {
		/* Not every kernel's perf knows each table's encoding for a fixed counter. */
		p->code = perf_fixed_code(p->counter);
		p->control_msr = MSR_CORE_PERF_FIXED_CTR_CTRL;
		p->control = intel_fixed_bits_by_idx(p->counter.index, INTEL_FIXED_0_USER);
	} else {
		p->code = event_selector(event);
		p->control_msr = pmu_selector_msr(&t->pmu, p->counter);
		p->control = p->code | ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_ENABLE;
	}
	if (!p->counter.fixed && is_marked_unavailable(&t->pmu, p->code)) {
		test_skip(t, "unusable in a guest: CPUID marks the event as unavailable");
		return false;
	}
	p->guest = guest_new(t, &t->pmu);
	guest_do(p->guest, &op_enable_sse, 1);
	if (!guest_globally_enabled(p->guest, p->counter))
		guest_set_global_enable(p->guest, p->counter, true);
	test_set_counter_under_test(t, p->counter, p->control);
	expect_wrmsr(p->guest, p->control_msr, p->control, SUCCEEDS,
		     "a guest can program the event");
	expect_rdmsr(p->guest, p->control_msr, GIVES(p->control),
		     "the event that the guest programmed");
	guest_wrmsr(p->guest, p->control_msr, 0);
	guest_run(p->guest);
	return !test_has_verdict(t);
}

/* Each round has its own random branches, or the branch predictor would learn them. */
static uint32_t seed_for(const struct probe *p, unsigned int round)
{
	return (uint32_t)p->t->seed + round * SEED_STRIDE;
}

uint64_t probe_guest(struct probe *p, uint64_t iterations, unsigned int round)
{
	struct guest *g = p->guest;
	uint32_t counter_msr = pmu_counter_msr(guest_pmu(g), p->counter);

	guest_wrmsr(g, counter_msr, 0);
	guest_wrmsr(g, p->control_msr, p->control);
	/* Ring 0 is not counted, so it can warm the caches that the last VM exit left cold. */
	workload_queue(g, WARM_UP_ITERATIONS, ~seed_for(p, round));
	guest_enter_ring(g, RING_USER);
	workload_queue(g, iterations, seed_for(p, round));
	guest_enter_ring(g, RING_KERNEL);
	guest_wrmsr(g, p->control_msr, 0);
	return observe_msr(g, counter_msr).n;
}

bool probe_is_starved(struct probe *p)
{
	struct counter_demand counter_demand = { 0 };
	char evidence[TEXT_SIZE];

	if (p->counter.fixed)
		demand_add_fixed(&counter_demand, p->counter);
	else
		demand_add_event(&counter_demand, p->code);
	if (!host_measure_contention(p->t->host, &counter_demand, NULL, 0, evidence).held)
		return false;
	test_blocked(p->t, "%s", evidence);
	return true;
}

/* The perf event is closed again each time, so that one free counter serves host and guest. */
bool probe_host(struct probe *p, uint64_t iterations, unsigned int round, uint64_t *count)
{
	int fd = perf_open_pinned(p->code);
	uint64_t before = 0, after = 0;
	bool counted;

	if (fd < 0) {
		test_skip(p->t, "the host's perf refuses the event: %s", strerror(errno));
		return false;
	}
	workload_run_on_host(WARM_UP_ITERATIONS, ~seed_for(p, round));
	counted = perf_read(fd, &before);
	workload_run_on_host(iterations, seed_for(p, round));
	counted = counted && perf_read(fd, &after);
	close(fd);
	*count = after - before;
	if (!counted && !probe_is_starved(p))
		test_skip(p->t, "the host's perf finds no counter for the event");
	return counted;
}
