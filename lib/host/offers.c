// SPDX-License-Identifier: GPL-2.0-only
/* Says whether guests on this host can have LBRs and PEBS, and on what conditions or why not. */
#include "host/probe.h"

/*
 * From this architectural PMU version on, perf trusts PEBS records not to leak across a VM entry.
 * Every CPU on which KVM offers PEBS has that version, but an outer hypervisor may show a lower
 * one.
 */
#define PEBS_ISOLATED_SINCE 5

#define YES(conditions) ((struct offer){ true, conditions })
#define NO(cause)	((struct offer){ false, cause })

#define NOT_MEDIATED "the mediated vPMU has none; load kvm_intel with enable_mediated_pmu=0"

bool host_keeps_pebs_off(const struct host *host)
{
	return pmu_pebs_format(&host->kvm.pmu) && host->hardware.version < PEBS_ISOLATED_SINCE;
}

/* If this host is itself L1, L0's KVM may free its LBR event between two runs of a guest. */
bool host_may_lose_lbrs(const struct host *host)
{
	return pmu_lbr_format(&host->kvm.pmu) && host->is_virtual_machine;
}

static struct offer amd_lbr_offer(const struct host *host)
{
	if (host->kvm.has_last_branch)
		return YES("every guest has AMD's one record, but KVM offers no stack of them");
	if (!(host_cpuid(LEAF_AMD_SVM).edx & AMD_SVM_EDX_LBRV))
		return NO("this CPU has no LBR virtualization");
	return NO("LBR virtualization is off; load kvm_amd with lbrv=1");
}

struct offer host_lbr_offer(const struct host *host)
{
	if (host->cpu.vendor != VENDOR_INTEL)
		return amd_lbr_offer(host);
	if (host->kvm.pmu.capabilities & PERF_CAP_LBR_FMT)
		return YES("for a guest that has this CPU's model, as with QEMU's -cpu host");
	if (host->leaves.structured_features.edx & STRUCTURED_FEATURES_EDX_ARCH_LBR)
		return NO("this CPU's are architectural LBRs, which KVM does not virtualize");
	if (host->mediated)
		return NO(NOT_MEDIATED);
	return NO(
		"this CPU shows none with a call-stack mode, which KVM needs (Haswell to Ice Lake have it)");
}

struct offer host_pebs_offer(const struct host *host)
{
	if (host->cpu.vendor != VENDOR_INTEL)
		return NO("AMD has IBS in its place; see 'vpmu-check explain ibs'");
	if (host_keeps_pebs_off(host))
		return NO(
			"KVM offers it, but on a PMU before version 5 perf turns it off in guests");
	if (host->kvm.has_pebs_format_0)
		return NO("this machine's hypervisor shows a debug store, but no PEBS format");
	if (host->kvm.pmu.capabilities & PERF_CAP_PEBS_FORMAT)
		return YES(
			"basic records on GP counters, for a guest that has this CPU's model, while the host does not use PEBS itself");
	if (!(host->leaves.features.edx & FEATURES_EDX_DEBUG_STORE))
		return NO("this CPU shows no debug store");
	if (host->mediated)
		return NO(NOT_MEDIATED);
	return NO(
		"perf does not know this CPU's PEBS to work under EPT, as it does from Ice Lake servers on");
}
