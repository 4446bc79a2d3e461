/* SPDX-License-Identifier: GPL-2.0-only */
/* Commits of Linux that fixed vPMU bugs, each named for its bug. */
#ifndef VPMU_COMMITS_H
#define VPMU_COMMITS_H

#define COMMIT(id, subject) id " (\"" subject "\")\n"

/* clang-format off */
#define FIX_INTERCEPTED_NOT_COUNTED \
	COMMIT("9cd803d496e7", "KVM: x86: Update vPMCs when retiring instructions")
#define FIX_EMULATED_BRANCH_NOT_COUNTED \
	COMMIT("018d70ffcfec", "KVM: x86: Update vPMCs when retiring branch instructions")
#define FIX_WRITE_KEEPS_OLD_COUNT \
	COMMIT("4400cf546b4b", "KVM: x86: Fix perfctr WRMSR for running counters")
#define FIX_REARM_KEEPS_OLD_PERIOD \
	COMMIT("168d918f2643", "KVM: x86: Adjust counter sample period after a wrmsr")
#define FIX_NEGATIVE_PRESET_OVERFLOWS \
	COMMIT("b29a2acd36dd", "KVM: x86/pmu: Truncate counter value to allowed width on write")
#define FIX_FIXED_WRITE_SIGN_EXTENDED \
	COMMIT("2924b52117b2", "KVM: x86/pmu: do not mask the value that is written to fixed PMUs")
#define FIX_FIXED2_WILL_NOT_STOP \
	COMMIT("05519c86d699", "KVM: x86/pmu: Fix type length error when reading pmu->fixed_ctr_ctrl")
#define FIX_GLOBAL_CTRL_ZERO_AT_RESET \
	COMMIT("de120e1d692d", "KVM: x86/pmu: Set enable bits for GP counters in PERF_GLOBAL_CTRL at \"RESET\"")
#define FIX_FIXED_GATED_BY_EVENT_MASK \
	COMMIT("5eb7fcbdea63", "KVM: x86/pmu: Always treat Fixed counters as available when supported")
#define FIX_FREEZE_IN_SMM_DROPPED \
	COMMIT("6b1dd26544d0", "KVM: VMX: Preserve host's DEBUGCTLMSR_FREEZE_IN_SMM while running the guest")
#define FIX_HYBRID_OFFERS_PMU \
	COMMIT("4d7404e5ee00", "KVM: x86/pmu: Disable vPMU support on hybrid CPUs (host PMUs)")
#define FIX_LVTPC_NOT_MASKED \
	COMMIT("a16eb25b09c0", "KVM: x86: Mask LVTPC when handling a PMI")
#define FIX_LVTPC_MASKED_ON_AMD \
	COMMIT("49ff3b4aec51", "KVM: x86/pmu: Do not mask LVTPC when handling a PMI on AMD platforms")
#define FIX_AMD_HIGH_EVENT_BITS_DROPPED \
	COMMIT("cb1d220da0fa", "KVM: x86/pmu: Fix reserved bits for AMD PerfEvtSeln register")
#define FIX_AMD_RESERVED_BITS_FAULT \
	COMMIT("9b026073db2f", "KVM: x86/svm: Clear reserved bits written to PerfEvtSeln MSRs")
#define FIX_FILTER_MISSES_EMULATED \
	COMMIT("dfdeda67ea2d", "KVM: x86/pmu: Prevent the PMU from counting disallowed events")
#define FIX_FILTER_MISSES_RUNNING \
	COMMIT("f1c5651fda43", "KVM: x86/pmu: Force reprogramming of all counters on PMU filter change")
#define FIX_FILTER_COMPARES_32_BITS \
	COMMIT("4ac19ead0dfb", "kvm: x86/pmu: Fix the compare function used by the pmu event filter")
#define FIX_AMD_RDPMC_TAKES_FLAGS \
	COMMIT("ecb490770ad4", "KVM: x86/pmu: Don't ignore bits 31:30 for RDPMC index on AMD")
#define FIX_INTEL_FAST_RDPMC \
	COMMIT("5728a4a0ea79", "KVM: x86/pmu: Disallow \"fast\" RDPMC for architectural Intel PMUs")
#define FIX_AMD_DISABLED_PMU_HALF_ALIVE \
	COMMIT("f933b88e2015", "KVM: x86/pmu: Zero out PMU metadata on AMD if PMU is disabled")
#define FIX_AMD_STATUS_SET_MISSING \
	COMMIT("68e61f6fd656", "KVM: SVM: Emulate PERF_CNTR_GLOBAL_STATUS_SET for PerfMonV2")
#define FIX_FIXED_CTRL_TAKES_ABSENT \
	COMMIT("2c985527dd8d", "KVM: x86/pmu: Introduce the ctrl_mask value for fixed counter")
#define FIX_AMD_COUNTERS_NOT_SAVED \
	COMMIT("e1fc1553cd78", "kvm: x86: Add AMD PMU MSRs to msrs_to_save_all[]")
#define FIX_RESTORE_TAKES_RESERVED_STATUS \
	COMMIT("30dab5c0b65e", "KVM: x86/pmu: Reject userspace attempts to set reserved GLOBAL_STATUS bits")
#define FIX_RESTORE_TRUNCATES \
	COMMIT("afd80d85aefa", "pmu: prepare for migration support")
#define FIX_ENTER_LEAVE_BRANCHES \
	COMMIT("e8f85d7884e0", "KVM: x86: Don't treat ENTER and LEAVE as branches, because they aren't")
/* clang-format on */

#endif
