// SPDX-License-Identifier: GPL-2.0-only
/* Describes a PMU to a vCPU. */
#include "case/script.h"
#include "case/trace.h"
#include "vm/vcpu.h"

/* Room for the leaves that a test adds. */
#define SPARE_LEAVES 4

static void put_leaf(struct kvm_cpuid2 *table, uint32_t function, const struct cpuid_leaf *leaf)
{
	struct kvm_cpuid_entry2 *entry = table->entries;

	while (entry < table->entries + table->nent &&
	       (entry->function != function || entry->index))
		entry++;
	if (entry == table->entries + table->nent) {
		if (!(leaf->eax | leaf->ebx | leaf->ecx | leaf->edx))
			return;
		*entry = (struct kvm_cpuid_entry2){ .function = function };
		table->nent++;
	}
	entry->eax = leaf->eax;
	entry->ebx = leaf->ebx;
	entry->ecx = leaf->ecx;
	entry->edx = leaf->edx;
}

static struct kvm_cpuid2 *copy_table(const struct kvm_cpuid2 *table)
{
	struct kvm_cpuid2 *copy = allocate_kvm_cpuid2((int)table->nent + SPARE_LEAVES);

	return memcpy(copy, table, kvm_cpuid2_size((int)table->nent));
}

/* Takes over @table. */
static struct quantity set_table(struct vcpu *vcpu, struct kvm_cpuid2 *table)
{
	int error = __vcpu_ioctl(vcpu->kvm, KVM_SET_CPUID2, table) ? errno : 0;

	free(error ? table : vcpu->kvm->cpuid);
	if (!error)
		vcpu->kvm->cpuid = table;
	return RETURNED(error, "error", "set_cpuid(%s)", vcpu->name_in_reproducer);
}

static const char *describe_pmu_config(char *text, const struct pmu *pmu_config)
{
	if (!pmu_is_intel(pmu_config))
		return format_text(text, "%u counters, %s PerfCtrExtCore and %s PerfMonV2",
				   pmu_config->nr_gp, pmu_config->core_msrs ? "with" : "without",
				   pmu_config->version >= 2 ? "with" : "without");
	return format_text(text,
			   "version %u, with %u GP counters of %u bits and %u fixed ones of %u",
			   pmu_config->version, pmu_config->nr_gp, pmu_config->gp_width,
			   pmu_config->nr_fixed, pmu_config->fixed_width);
}

static void record_leaf(const struct vcpu *vcpu, uint32_t function, const struct cpuid_leaf *leaf)
{
	TRACE("VMM", "CPUID %#x for %s: EAX %#x, EBX %#x, ECX %#x, EDX %#x", function,
	      vcpu_label(vcpu), leaf->eax, leaf->ebx, leaf->ecx, leaf->edx);
	SCRIPT("cpuid_leaf(%s, %#x, %#x, %#x, %#x, %#x)", vcpu->name_in_reproducer, function,
	       leaf->eax, leaf->ebx, leaf->ecx, leaf->edx);
}

static void record_flag(const struct vcpu *vcpu, uint32_t function, const char *reg,
			const char *flag, bool on)
{
	TRACE("VMM", "CPUID %#x for %s: %s is %s", function, vcpu_label(vcpu), flag,
	      on ? "set" : "clear");
	SCRIPT("cpuid_entry(%s, %#x)->%s %s%s", vcpu->name_in_reproducer, function, reg,
	       on ? "|= " : "&= ~", flag);
}

/* Only what describes the PMU, so that a reproducer keeps the rest of its own host's CPUID. */
static void record_pmu_config(const struct vcpu *vcpu, const struct pmu *pmu_config,
			      const struct pmu_leaves *leaves)
{
	char text[TEXT_SIZE];

	TRACE("VMM", "the PMU of %s is to have %s", vcpu_label(vcpu),
	      describe_pmu_config(text, pmu_config));
	script_comment("Its PMU has %s.", describe_pmu_config(text, pmu_config));
	if (pmu_is_intel(pmu_config)) {
		record_leaf(vcpu, LEAF_INTEL_PMU, &leaves->intel_pmu);
		record_flag(vcpu, LEAF_FEATURES, "ecx", "FEATURES_ECX_PDCM", pmu_config->pdcm);
		if (!pmu_config->tsx)
			record_flag(vcpu, LEAF_MORE_FEATURES, "ebx", "MORE_FEATURES_EBX_TSX",
				    false);
	} else {
		record_leaf(vcpu, LEAF_AMD_PMU, &leaves->amd_pmu);
		record_flag(vcpu, LEAF_EXTENDED_FEATURES, "ecx", "EXTENDED_ECX_PERFCTR_CORE",
			    pmu_config->core_msrs);
	}
}

struct quantity vcpu_describe(struct vcpu *vcpu, const struct host *host,
			      const struct pmu *pmu_config)
{
	static const uint32_t functions[] = { LEAF_FEATURES, LEAF_MORE_FEATURES, LEAF_INTEL_PMU,
					      LEAF_EXTENDED_FEATURES, LEAF_AMD_PMU };
	struct kvm_cpuid2 *table = copy_table(host->kvm.cpuid);
	struct pmu_leaves leaves = host->kvm.leaves;

	pmu_to_cpuid(pmu_config, &leaves);
	for (size_t i = 0; i < COUNT_OF(functions); i++)
		put_leaf(table, functions[i], pmu_leaf(&leaves, functions[i]));
	if (test_is_recorded())
		record_pmu_config(vcpu, pmu_config, &leaves);
	return set_table(vcpu, table);
}

struct quantity vcpu_replace_leaf(struct vcpu *vcpu, uint32_t function,
				  const struct cpuid_leaf *leaf)
{
	struct kvm_cpuid2 *table = copy_table(vcpu->kvm->cpuid);

	put_leaf(table, function, leaf);
	record_leaf(vcpu, function, leaf);
	return set_table(vcpu, table);
}
