// SPDX-License-Identifier: GPL-2.0-only
/* Intel's LBRs under nested VMX. L2 shares L1's registers, and has a DEBUGCTL of its own. */
#include "vpmu.h"
#include "vpmu/nested.h"

#include "lib/lbr.h"
#include "lib/register_checks.h"

#define DEBUG_CONTROLS_RULE \
	RULE_SDM("Loading and Saving Guest Control Registers, Debug Registers, and MSRs")

static struct guest *lbr_hypervisor(struct test_run *t)
{
	struct pmu pmu_config = pmu_config_with_lbrs(t);

	return guest_new_hypervisor(t, &pmu_config);
}

static const struct entry {
	struct variant variant;
	bool loads;
	uint64_t field;
} entries[] = {
	{ { .name = "loads_on" }, true, DEBUGCTLMSR_LBR | DEBUGCTLMSR_FREEZE_LBRS_ON_PMI },
	{ { .name = "loads_off" }, true, 0 },
	{ { .name = "inherits" }, false, 0 },
};

static void lbr_nested(struct test_run *t)
{
	const struct entry *row = t->args.row;
	uint64_t in_l2 = row->loads ? row->field : DEBUGCTLMSR_LBR;
	struct guest *g = lbr_hypervisor(t);
	const struct step *sequence;

	l1_write(g, GUEST_IA32_DEBUGCTL, row->field);
	if (!row->loads)
		l1_write(g, VM_ENTRY_CONTROLS,
			 USUAL_ENTRY_CONTROLS & ~VM_ENTRY_LOAD_DEBUG_CONTROLS);
	enable_lbrs_paused(g, DEBUGCTLMSR_LBR);
	if (in_l2)
		record_branch_sequence(g, LBR_RECORD_ALL, ONCE);
	guest_enter_l2(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(in_l2),
		     row->loads ? "the entry loads that" : "the entry leaves L1's as it is");
	sequence = record_branch_sequence(g, LBR_RECORD_ALL, ONCE);
	expect_sequence_recorded(g, sequence, LBR_RECORD_ALL, in_l2 ? 2 : 0);

	enable_lbrs_paused(g, DEBUGCTLMSR_LBR);
	guest_leave_l2(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(0), "an exit clears it");
	expect_l1_read(g, GUEST_IA32_DEBUGCTL, GIVES(DEBUGCTLMSR_LBR), "the exit saves L2's");
}

/* KVM intercepts every LBR register in L2, and serves it from the hardware. */
VPMU_TEST(lbr_nested) = {
	.name = "lbr.nested",
	.proves = "L2 adds to L1's records if its DEBUGCTL says so, and an exit stops them.",
	.rule = DEBUG_CONTROLS_RULE,
	.aimed_at = "prepare_vmcs02(), load_vmcs12_host_state(), vmx_set_msr()",
	.rests_on = RESTS_ON_LBRS,
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_LBR | NEEDS_NESTED,
	.variants = VARIANTS(entries),
	.run = lbr_nested,
};

static void lbr_nested_first(struct test_run *t)
{
	struct guest *g = lbr_hypervisor(t);
	const struct step *sequence;

	l1_write(g, GUEST_IA32_DEBUGCTL, DEBUGCTLMSR_LBR);
	guest_enter_l2(g);
	sequence = run_branch_sequence(g);
	guest_wrmsr(g, MSR_LBR_SELECT, LBR_RECORD_NONE);
	/* The latest record is of the jump to that write. */
	for (enum branch_kind kind = 0; kind < BRANCHES_PER_SEQUENCE; kind++)
		expect_record(g, BRANCHES_PER_SEQUENCE - kind, sequence, kind);
}

/*
 * KVM takes the LBRs from perf at a WRMSR that sets the bit. A nested entry can set it too.
 * Intrusive: a KVM that misses that logs each entry as a failure to pass the LBRs through.
 */
VPMU_TEST(lbr_nested_first) = {
	.name = "lbr.nested_first",
	.proves = "L2 has its records if it was the entry that turned them on.",
	.rule = DEBUG_CONTROLS_RULE,
	.aimed_at = "prepare_vmcs02()",
	.rests_on = RESTS_ON_LBRS,
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_LBR | NEEDS_NESTED | NEEDS_INTRUSIVE,
	.run = lbr_nested_first,
};

static void lbr_nested_intercept(struct test_run *t)
{
	uint32_t record = first_branch_source_msr(t);
	const uint32_t msrs[] = { record, MSR_IA32_DEBUGCTLMSR };
	struct guest *g = lbr_hypervisor(t);

	if (pmu_is_intel(&t->pmu))
		l1_write(g, GUEST_IA32_DEBUGCTL, DEBUGCTLMSR_LBR);
	for (size_t i = 0; i < COUNT_OF(msrs); i++) {
		guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
		l1_intercept(g, L2_EXIT_RDMSR, msrs[i]);
		guest_enter_l2(g);
		expect_exit_to_l1(g, L2_EXIT_RDMSR, msrs[i],
				  TEXT("L1 intercepts %s", msr_name(msrs[i]).text));
	}
}

/* To L2, it is L1 that is the host whose addresses must stay hidden. */
VPMU_TEST(lbr_nested_intercept) = {
	.name = "lbr.nested_intercept",
	.proves = "L1 can keep L2 from the records, although KVM passes them through to L1.",
	.rule = RULE_BOTH("Instructions That Cause VM Exits Conditionally", "MSR Intercepts"),
	.aimed_at = "nested_vmx_prepare_msr_bitmap(), nested_svm_vmrun_msrpm()",
	.needs = NEEDS_LBR | NEEDS_NESTED,
	.run = lbr_nested_intercept,
};

static void lbr_nested_absent(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->pmu);

	mark_absence_only_without_lbrs(t);
	l1_write(g, GUEST_IA32_DEBUGCTL, DEBUGCTLMSR_LBR);
	guest_enter_l2(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(0), "the entry drops the bit, as WRMSR would");
	expect_msr_absent(g, MSR_LBR_TOS, 1, "L1 has no LBRs");
	guest_leave_l2(g);
	l1_write(g, GUEST_IA32_DEBUGCTL, DEBUGCTLMSR_FREEZE_LBRS_ON_PMI);
	l1_write(g, VM_ENTRY_CONTROLS, USUAL_ENTRY_CONTROLS & ~VM_ENTRY_LOAD_DEBUG_CONTROLS);
	guest_enter_l2(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(0), "a field whose control is off is not read");
}

/* Otherwise such a guest could fill the host's records with its own branches. */
VPMU_TEST(lbr_nested_absent) = {
	.name = "lbr.nested_absent",
	.proves = "A guest without LBRs cannot turn them on by a nested entry.",
	.rule = DEBUG_CONTROLS_RULE,
	.similar_fixes = FIX_NESTED_DEBUGCTL_UNCHECKED,
	.aimed_at = "prepare_vmcs02(), nested_vmx_check_guest_state()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED,
	.run = lbr_nested_absent,
};
