// SPDX-License-Identifier: GPL-2.0-only
/* Where each vendor keeps the PMU's registers. */
#include "pmu/msr_names.h"

bool pmu_counter_msrs_are_known(const struct pmu *pmu, struct counter c)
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

/* KVM lists the legacy address of a GP counter, and lets a VMM write every bit through it. */
uint32_t pmu_counter_msr_for_vmm(const struct pmu *pmu, struct counter c)
{
	if (pmu_is_intel(pmu))
		return (c.fixed ? MSR_CORE_PERF_FIXED_CTR0 : MSR_IA32_PERFCTR0) + c.index;
	return pmu->core_msrs ? MSR_F15H_PERF_CTR0 + 2 * c.index : MSR_K7_PERFCTR0 + c.index;
}

uint32_t pmu_counter_msr(const struct pmu *pmu, struct counter c)
{
	if (pmu_is_intel(pmu) && !c.fixed && pmu_has_full_width_writes(pmu))
		return MSR_IA32_PMC0 + c.index;
	return pmu_counter_msr_for_vmm(pmu, c);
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
