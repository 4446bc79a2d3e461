/* SPDX-License-Identifier: GPL-2.0-only */
/* KVM_SET_PMU_EVENT_FILTER's argument, and its meaning according to KVM's API document. */
#ifndef VPMU_FILTER_H
#define VPMU_FILTER_H

#include <linux/kvm.h>

#include "vpmu/pmu.h"

#define KVM_PMU_EVENT_FILTER_MAX_EVENTS 300

struct filter {
	uint32_t action, nr_events, fixed_bitmap, flags;
	uint32_t pad[4];
	uint64_t events[KVM_PMU_EVENT_FILTER_MAX_EVENTS + 1]; /* room for one too many */
};

static inline void filter_add(struct filter *filter, uint64_t entry)
{
	filter->events[filter->nr_events++] = entry;
}

/* Matches @code's event with any unit mask for which (unit mask & @mask) == @match. */
uint64_t masked_entry(uint64_t code, uint8_t mask, uint8_t match, bool exclude);

/* A list that names just this counter, if it is fixed, or else just the event @code. */
struct filter filter_listing_only(uint32_t action, struct counter c, uint64_t code);

bool filter_allows(const struct filter *filter, struct counter c, uint64_t code);

#endif
