// SPDX-License-Identifier: GPL-2.0-only
/* Builds arguments for KVM_SET_PMU_EVENT_FILTER, and works out what a filter must allow. */
#include "vpmu/filter.h"

#define EVENT_SELECT (ARCH_PERFMON_EVENTSEL_EVENT | AMD64_EVENTSEL_EVENT_HIGH)

uint64_t masked_entry(uint64_t code, uint8_t mask, uint8_t match, bool exclude)
{
	return (code & EVENT_SELECT) | (uint64_t)match << EVENTSEL_UMASK_SHIFT |
	       (uint64_t)mask << KVM_PMU_MASKED_ENTRY_UMASK_MASK_SHIFT |
	       (exclude ? KVM_PMU_MASKED_ENTRY_EXCLUDE : 0);
}

struct filter filter_listing_only(uint32_t action, struct counter c, uint64_t code)
{
	struct filter filter = { .action = action };

	if (c.fixed)
		filter.fixed_bitmap = BIT64(c.index);
	else
		filter_add(&filter, code);
	return filter;
}

static bool masked_entry_matches(uint64_t entry, uint64_t code)
{
	uint64_t mask = entry >> KVM_PMU_MASKED_ENTRY_UMASK_MASK_SHIFT << EVENTSEL_UMASK_SHIFT;

	return (entry & EVENT_SELECT) == (code & EVENT_SELECT) &&
	       (code & mask) == (entry & ARCH_PERFMON_EVENTSEL_UMASK);
}

static bool names_event(const struct filter *filter, uint64_t code)
{
	bool included = false, excluded = false;

	for (uint32_t i = 0; i < filter->nr_events; i++) {
		uint64_t entry = filter->events[i];

		if (!(filter->flags & KVM_PMU_EVENT_FLAG_MASKED_EVENTS))
			included |= entry == code;
		else if (entry & KVM_PMU_MASKED_ENTRY_EXCLUDE)
			excluded |= masked_entry_matches(entry, code);
		else
			included |= masked_entry_matches(entry, code);
	}
	return included && !excluded;
}

bool filter_allows(const struct filter *filter, struct counter c, uint64_t code)
{
	bool named = c.fixed ? filter->fixed_bitmap & BIT64(c.index) : names_event(filter, code);

	return named == (filter->action == KVM_PMU_EVENT_ALLOW);
}
