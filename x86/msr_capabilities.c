// SPDX-License-Identifier: GPL-2.0-only
/* PERF_CAPABILITIES: the VMM's to choose from what KVM offers, and read-only to the guest. */
#include "vpmu.h"

#include "lib/register_checks.h"

/* These describe the hardware's record formats, so a VMM may take them whole or not at all. */
#define FORMAT_BITS (PERF_CAP_LBR_FMT | PERF_CAP_PEBS_FORMAT)

#define FROZEN_SINCE LINUX_VERSION(6, 4)

static void try_guest_writes(struct guest *g, uint64_t offered)
{
	struct outcome refused = read_only_outcome(g);
	const char *why = "the register is read-only";

	expect_rdmsr(g, MSR_IA32_PERF_CAPABILITIES, GIVES(offered), "the VMM set that");
	expect_wrmsr(g, MSR_IA32_PERF_CAPABILITIES, offered, refused, why);
	expect_wrmsr(g, MSR_IA32_PERF_CAPABILITIES, 0, refused, why);
	for_each_bit(bit, ~UINT64_C(0))
		expect_wrmsr(g, MSR_IA32_PERF_CAPABILITIES, offered ^ BIT64(bit), refused, why);
	expect_vmm_get(g, MSR_IA32_PERF_CAPABILITIES, offered, "the guest cannot change it");
}

static void expect_taken(struct guest *g, uint64_t value)
{
	expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, value, true,
		       "it is a part of what KVM offers");
	expect_vmm_get(g, MSR_IA32_PERF_CAPABILITIES, value, "the VMM set that");
}

static void try_subsets(struct guest *g, uint64_t offered)
{
	expect_taken(g, 0);
	for_each_bit(bit, offered & ~PERF_CAP_PEBS_BITS & ~PERF_CAP_LBR_FMT) {
		expect_taken(g, BIT64(bit));
		expect_taken(g, offered & ~BIT64(bit));
	}
	expect_taken(g, offered);
}

static void try_formats(struct guest *g, uint64_t offered, uint64_t field)
{
	uint64_t step = field & -field;

	for (uint64_t format = step; format <= field; format += step)
		if (format != (offered & field))
			expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, (offered & ~field) | format,
				       false, "the host's records have another format");
}

static void try_unsupported(struct guest *g, uint64_t offered)
{
	uint64_t tied_to_pebs = offered & PERF_CAP_PEBS_FORMAT ? PERF_CAP_PEBS_BITS : 0;

	for_each_bit(bit, (~offered | tied_to_pebs) & ~FORMAT_BITS)
		expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, offered ^ BIT64(bit), false,
			       "KVM does not offer that");
	try_formats(g, offered, PERF_CAP_LBR_FMT);
	try_formats(g, offered, PERF_CAP_PEBS_FORMAT);
	expect_vmm_get(g, MSR_IA32_PERF_CAPABILITIES, offered, "a refused value changes nothing");
}

static void try_after_run(struct guest *g, uint64_t offered)
{
	struct meter m = meter_new(g, gp_counter(0), EVENT_BRANCHES);

	meter_start(&m);
	guest_do(g, &op_loop, LOOP_LENGTH);
	expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, offered, true,
		       "it is the value that is there");
	guest_do(g, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "across a write of the same PERF_CAPABILITIES");

	/* Older kernels allow a change, and no document forbade it. */
	if (guest_test(g)->host->kernel < FROZEN_SINCE) {
		test_note(guest_test(g), "before Linux 6.4, a VMM may still change it");
		return;
	}
	expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, 0, false, "the vCPU has run");
	for_each_bit(bit, ~UINT64_C(0))
		expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, offered ^ BIT64(bit), false,
			       "the vCPU has run");
}

static void try_without_pmu(struct guest *g, uint64_t offered)
{
	struct pmu pmu_config = *guest_pmu(g);

	pmu_config.version = 0;
	expect_new_pmu_config_accepted(g, &pmu_config);
	expect_vmm_set(g, MSR_IA32_PERF_CAPABILITIES, 0, true, "the guest has no PMU");
	/* No released KVM takes more, but nothing would be wrong in one that did and ignored it. */
	vmm_try_set(g, MSR_IA32_PERF_CAPABILITIES, QUANTITY(offered));
	expect_msr_absent(g, MSR_IA32_PMC0, 1, "the guest has no PMU");
}

static void try_without_pdcm(struct guest *g, uint64_t offered)
{
	struct pmu pmu_config = *guest_pmu(g);

	(void)offered;
	pmu_config.pdcm = false;
	expect_new_pmu_config_accepted(g, &pmu_config);
	expect_rdmsr(g, MSR_IA32_PERF_CAPABILITIES,
		     absent_msr_outcome(g, MSR_IA32_PERF_CAPABILITIES), "CPUID hides PDCM");
	expect_msr_absent(g, MSR_IA32_PMC0, 1,
			  "without PDCM there are no full-width writes, whatever the VMM had set");
}

static void try_lbr(struct guest *g, uint64_t offered)
{
	struct pmu pmu_config = *guest_pmu(g);
	struct test_run *t = guest_test(g);

	(void)offered;
	expect_vmm_set(g, MSR_LBR_TOS, 7, true, "the guest has LBRs");
	pmu_config.version = 0;
	expect_new_pmu_config_accepted(g, &pmu_config);
	/* With ignore_msrs KVM takes a write to any register that it does not know, and drops it.
	 */
	if (t->host->ignore_msrs == SETTING_ON)
		expect_vmm_get(g, MSR_LBR_TOS, 0, "LBRs go with the PMU");
	else
		expect_vmm_set(g, MSR_LBR_TOS, 7, false, "LBRs go with the PMU");
}

static const struct capability_rule {
	struct variant variant;
	void (*try)(struct guest *g, uint64_t offered);
} capability_rules[] = {
	{ { .name = "guest_writes" }, try_guest_writes },
	{ { .name = "subsets" }, try_subsets },
	{ { .name = "unsupported" }, try_unsupported },
	{ { .name = "after_run" }, try_after_run },
	{ { .name = "no_pmu" }, try_without_pmu },
	{ { .name = "no_pdcm" }, try_without_pdcm },
	{ { .name = "lbr", .needs = NEEDS_LBR }, try_lbr },
};

static void msr_capabilities(struct test_run *t)
{
	const struct capability_rule *row = t->args.row;
	const struct pmu *everything = &t->host->kvm.pmu;

	row->try(guest_new(t, everything), everything->capabilities);
}

/*
 * The register describes the CPU, as CPUID does. It decides which other registers a guest has, so
 * KVM must hold it to what it can virtualize, and still once the guest runs.
 */
VPMU_TEST(msr_capabilities) = {
	.name = "msr.capabilities",
	.proves =
		"A VMM may set PERF_CAPABILITIES to a part of what KVM offers before the first run; a guest never.",
	.rule = RULE_API(
		"KVM_GET_MSR_FEATURE_INDEX_LIST") "; Intel SDM volume 4, IA32_PERF_CAPABILITIES",
	.aimed_at = "vmx_set_msr(), kvm_set_msr_common()",
	.similar_fixes = FIX_LBRS_OUTLIVE_PMU,
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_CAPABILITIES,
	.variants = VARIANTS(capability_rules),
	.run = msr_capabilities,
};
