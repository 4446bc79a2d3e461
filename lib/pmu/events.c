// SPDX-License-Identifier: GPL-2.0-only
/* The architectural events, and each vendor's encoding of them. */
#include "vpmu/events.h"

#include "vpmu/util.h"

/* AMD's cache events are those of the L2, as in Linux: the L3's are not on the core's PMU. */
const struct arch_event arch_events[NR_EVENTS] = {
	[EVENT_CYCLES] = { "cycles", "cycles", 0x003c, 0x0076 },
	[EVENT_INSTRUCTIONS] = { "instructions", "instructions", 0x00c0, 0x00c0 },
	[EVENT_REF_CYCLES] = { "ref_cycles", "reference cycles", 0x013c, 0 },
	[EVENT_LLC_REFERENCES] = { "llc_references", "cache references", 0x4f2e, 0xff60 },
	[EVENT_LLC_MISSES] = { "llc_misses", "cache misses", 0x412e, 0x0964 },
	[EVENT_BRANCHES] = { "branches", "branches", 0x00c4, 0x00c2 },
	[EVENT_BRANCH_MISSES] = { "branch_misses", "branch misses", 0x00c5, 0x00c3 },
	[EVENT_SLOTS] = { "slots", "slots", 0x01a4, 0 },
	[EVENT_BACKEND_BOUND] = { "backend_bound", "back-end bound slots", 0x02a4, 0 },
	[EVENT_BAD_SPECULATION] = { "bad_speculation", "badly speculated slots", 0x0073, 0 },
	[EVENT_FRONTEND_BOUND] = { "frontend_bound", "front-end bound slots", 0x019c, 0 },
	[EVENT_RETIRING] = { "retiring", "retiring slots", 0x02c2, 0 },
	[EVENT_LBR_INSERTS] = { "lbr_inserts", "LBR inserts", 0x01e4, 0 },
};

bool pmu_has_event(const struct pmu *pmu, enum event_id event)
{
	return pmu->version && event < pmu->nr_events && !(pmu->hidden_events & BIT64(event));
}

uint64_t pmu_event_code(const struct pmu *pmu, enum event_id event)
{
	return pmu_is_intel(pmu) ? arch_events[event].intel : arch_events[event].amd;
}

enum event_id fixed_counter_event(struct counter c)
{
	static const enum event_id events[] = {
		EVENT_INSTRUCTIONS,    EVENT_CYCLES,	     EVENT_REF_CYCLES, EVENT_SLOTS,
		EVENT_BAD_SPECULATION, EVENT_FRONTEND_BOUND, EVENT_RETIRING,
	};

	return c.index < COUNT_OF(events) ? events[c.index] : NR_EVENTS;
}
