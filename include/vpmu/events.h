/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel's architectural events, and AMD's equivalents. */
#ifndef VPMU_ARCH_EVENTS_H
#define VPMU_ARCH_EVENTS_H

#include "vpmu/pmu.h"

/* In the order of CPUID 0xA EBX. */
enum event_id {
	EVENT_CYCLES,
	EVENT_INSTRUCTIONS,
	EVENT_REF_CYCLES,
	EVENT_LLC_REFERENCES,
	EVENT_LLC_MISSES,
	EVENT_BRANCHES,
	EVENT_BRANCH_MISSES,
	EVENT_SLOTS,
	EVENT_BACKEND_BOUND,
	EVENT_BAD_SPECULATION,
	EVENT_FRONTEND_BOUND,
	EVENT_RETIRING,
	EVENT_LBR_INSERTS,
	NR_EVENTS
};

struct arch_event {
	const char *name;    /* in case names */
	const char *unit;    /* in messages, after a number */
	uint64_t intel, amd; /* event and unit mask, placed as in a selector; 0 if there is none */
};

extern const struct arch_event arch_events[NR_EVENTS];

bool pmu_has_event(const struct pmu *pmu, enum event_id event);
uint64_t pmu_event_code(const struct pmu *pmu, enum event_id event);
/* What a fixed counter counts; NR_EVENTS for one that is newer than this suite. */
enum event_id fixed_counter_event(struct counter c);

/*
 * The event to use where any would do. For a GP counter that is branches: exact, and with no
 * fixed counter for host perf to put it on.
 */
static inline enum event_id default_event_for(struct counter c)
{
	return c.fixed ? fixed_counter_event(c) : EVENT_BRANCHES;
}

/*
 * Instructions, where the counter can count them. KVM counts every intercepted instruction in
 * software (kvm_skip_emulated_instruction()), but only some as branches.
 */
static inline enum event_id instructions_or_fixed_event(struct counter c)
{
	return c.fixed ? fixed_counter_event(c) : EVENT_INSTRUCTIONS;
}

static inline bool event_is_exact(enum event_id event)
{
	return event == EVENT_INSTRUCTIONS || event == EVENT_BRANCHES;
}

#endif
