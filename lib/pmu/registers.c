// SPDX-License-Identifier: GPL-2.0-only
/* Where each vendor keeps the PMU's registers, and what messages call them. */
#include <stdio.h>

#include "vpmu/pmu.h"
#include "vpmu/util.h"

/* Past these, the next address belongs to something else, or nothing is documented. */
#define INTEL_GP_ADDRESSES    10
#define INTEL_FIXED_ADDRESSES 7
#define AMD_CORE_ADDRESSES    16

struct msr_range {
	uint32_t first, count, stride;
	const char *name;
	bool is_selector;
};

static const struct msr_range ranges[] = {
	{ MSR_P6_EVNTSEL0, INTEL_GP_ADDRESSES, 1, "selector", true },
	{ MSR_F15H_PERF_CTL0, AMD_CORE_ADDRESSES, 2, "selector", true },
	{ MSR_K7_EVNTSEL0, AMD64_NUM_COUNTERS, 1, "legacy selector", true },
	{ MSR_IA32_PERFCTR0, INTEL_GP_ADDRESSES, 1, "counter", false },
	{ MSR_IA32_PMC0, INTEL_GP_ADDRESSES, 1, "full-width counter", false },
	{ MSR_CORE_PERF_FIXED_CTR0, INTEL_FIXED_ADDRESSES, 1, "fixed counter", false },
	{ MSR_F15H_PERF_CTR0, AMD_CORE_ADDRESSES, 2, "counter", false },
	{ MSR_K7_PERFCTR0, AMD64_NUM_COUNTERS, 1, "legacy counter", false },
	{ MSR_CORE_PERF_FIXED_CTR_CTRL, 1, 1, "the fixed control", false },
	{ MSR_CORE_PERF_GLOBAL_STATUS, 1, 1, "the global status", false },
	{ MSR_CORE_PERF_GLOBAL_CTRL, 1, 1, "the global control", false },
	{ MSR_CORE_PERF_GLOBAL_OVF_CTRL, 1, 1, "the status clear register", false },
	{ MSR_CORE_PERF_GLOBAL_STATUS_SET, 1, 1, "the status set register", false },
	{ MSR_CORE_PERF_GLOBAL_INUSE, 1, 1, "the in-use register", false },
	{ MSR_AMD64_PERF_CNTR_GLOBAL_STATUS, 1, 1, "the global status", false },
	{ MSR_AMD64_PERF_CNTR_GLOBAL_CTL, 1, 1, "the global control", false },
	{ MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR, 1, 1, "the status clear register", false },
	{ MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_SET, 1, 1, "the status set register", false },
	{ MSR_IA32_PERF_CAPABILITIES, 1, 1, "PERF_CAPABILITIES", false },
	{ MSR_IA32_PEBS_ENABLE, 1, 1, "PEBS_ENABLE", false },
	{ MSR_PEBS_DATA_CFG, 1, 1, "PEBS_DATA_CFG", false },
	{ MSR_IA32_DS_AREA, 1, 1, "DS_AREA", false },
};

static const struct msr_range *find_range(uint32_t msr, unsigned int *index)
{
	for (const struct msr_range *r = ranges; r < ranges + COUNT_OF(ranges); r++) {
		uint32_t offset = msr - r->first;

		if (offset < r->count * r->stride && offset % r->stride == 0) {
			*index = offset / r->stride;
			return r;
		}
	}
	return NULL;
}

struct msr_name msr_name(uint32_t msr)
{
	unsigned int index;
	const struct msr_range *range = find_range(msr, &index);
	struct msr_name name;

	if (msr == X2APIC_LVTPC)
		snprintf(name.text, sizeof(name.text), "the APIC's LVTPC");
	else if (!range)
		snprintf(name.text, sizeof(name.text), "MSR %#x", msr);
	else if (range->count == 1)
		snprintf(name.text, sizeof(name.text), "%s (MSR %#x)", range->name, msr);
	else
		snprintf(name.text, sizeof(name.text), "%s %u (MSR %#x)", range->name, index, msr);
	return name;
}

bool msr_belongs_to_pmu(uint32_t msr)
{
	unsigned int index;

	return find_range(msr, &index);
}

int msr_selector_index(uint32_t msr)
{
	unsigned int index;
	const struct msr_range *range = find_range(msr, &index);

	return range && range->is_selector ? (int)index : -1;
}

bool pmu_can_address(const struct pmu *pmu, struct counter c)
{
	if (c.fixed)
		return c.index < INTEL_FIXED_ADDRESSES;
	return c.index < (pmu_is_intel(pmu) ? INTEL_GP_ADDRESSES : AMD_CORE_ADDRESSES);
}

uint32_t pmu_selector_msr(const struct pmu *pmu, struct counter c)
{
	if (pmu_is_intel(pmu))
		return MSR_P6_EVNTSEL0 + c.index;
	return pmu->core_msrs ? MSR_F15H_PERF_CTL0 + 2 * c.index : MSR_K7_EVNTSEL0 + c.index;
}

uint32_t pmu_saved_counter_msr(const struct pmu *pmu, struct counter c)
{
	if (pmu_is_intel(pmu))
		return (c.fixed ? MSR_CORE_PERF_FIXED_CTR0 : MSR_IA32_PERFCTR0) + c.index;
	return pmu->core_msrs ? MSR_F15H_PERF_CTR0 + 2 * c.index : MSR_K7_PERFCTR0 + c.index;
}

uint32_t pmu_counter_msr(const struct pmu *pmu, struct counter c)
{
	if (pmu_is_intel(pmu) && !c.fixed && pmu_has_full_width_writes(pmu))
		return MSR_IA32_PMC0 + c.index;
	return pmu_saved_counter_msr(pmu, c);
}

uint32_t pmu_rdpmc_index(struct counter c)
{
	return c.index | (c.fixed ? INTEL_RDPMC_FIXED : 0);
}

uint32_t pmu_global_ctrl_msr(const struct pmu *pmu)
{
	return pmu_is_intel(pmu) ? MSR_CORE_PERF_GLOBAL_CTRL : MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
}

uint32_t pmu_global_status_msr(const struct pmu *pmu)
{
	return pmu_is_intel(pmu) ? MSR_CORE_PERF_GLOBAL_STATUS : MSR_AMD64_PERF_CNTR_GLOBAL_STATUS;
}

uint32_t pmu_global_clear_msr(const struct pmu *pmu)
{
	return pmu_is_intel(pmu) ? MSR_CORE_PERF_GLOBAL_OVF_CTRL :
				   MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;
}

uint32_t pmu_global_set_msr(const struct pmu *pmu)
{
	return pmu_is_intel(pmu) ? MSR_CORE_PERF_GLOBAL_STATUS_SET :
				   MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_SET;
}

uint64_t pmu_event_bits(const struct pmu *pmu)
{
	return ARCH_PERFMON_EVENTSEL_EVENT | ARCH_PERFMON_EVENTSEL_UMASK |
	       (pmu_is_intel(pmu) ? 0 : AMD64_EVENTSEL_EVENT_HIGH);
}
