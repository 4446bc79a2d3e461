// SPDX-License-Identifier: GPL-2.0-only
#include "vm/internal.h"

#include <inttypes.h>

#include "pmu/msr_names.h"

#define MSI_ADDRESS	      0xfee00000
#define MSI_DESTINATION_SHIFT 12
#define MSI_ASSERT_INIT	      0x4500
#define RESET_RIP	      0xfff0

struct vmm_read vmm_try_get(struct guest *g, uint32_t msr)
{
	guest_run(g);
	if (script_is_on())
		script_touch_register(g, msr, 0);
	return vcpu_try_get_msr(&g->vcpu, msr);
}

struct quantity vmm_try_set(struct guest *g, uint32_t msr, struct quantity value)
{
	guest_run(g);
	if (script_is_on())
		script_touch_register(g, msr, value.n);
	if (g->vcpu.machine->filter_is_stale)
		machine_lift_filter(g->vcpu.machine);
	return vcpu_try_set_msr(&g->vcpu, msr, value);
}

struct quantity observe_vmm_msr(struct guest *g, uint32_t msr)
{
	struct vmm_read read = vmm_try_get(g, msr);

	if (!EXPECT_SETUP(g->t, "vmm.get", IS_EXACTLY(read.accepted, 1),
			  TEXT("KVM_GET_MSRS reads %s", msr_name(msr).text), "refused"))
		test_failure_value(g->t, "msr", msr);
	return read.value;
}

const uint32_t *vmm_listed_msrs(size_t *count)
{
	const struct kvm_msr_list *list = kvm_get_msr_index_list();

	*count = list->nmsrs;
	return list->indices;
}

struct quantity observe_msr_listed(uint32_t msr)
{
	return OBSERVED(kvm_msr_is_in_save_restore_list(msr), NULL, "listed", "msr_is_listed(%s)",
			msr_symbol(msr).text);
}

void expect_vmm_get(struct guest *g, uint32_t msr, uint64_t value, const char *why)
{
	struct quantity seen = observe_vmm_msr(g, msr);

	if (!EXPECT_THAT(g->t, "vmm.value", IS_EXACTLY(seen, value),
			 TEXT("KVM_GET_MSRS of %s gives %#" PRIx64 ": %s", msr_name(msr).text,
			      value, why),
			 TEXT("%#" PRIx64, seen.n)))
		test_failure_value(g->t, "msr", msr);
}

void expect_vmm_set(struct guest *g, uint32_t msr, uint64_t value, bool accepted, const char *why)
{
	struct quantity was_accepted = vmm_try_set(g, msr, QUANTITY(value));

	if (EXPECT_THAT(g->t, "vmm.set", IS_EXACTLY(was_accepted, accepted),
			TEXT("KVM_SET_MSRS of %#" PRIx64 " to %s is %s: %s", value,
			     msr_name(msr).text, accepted ? "accepted" : "refused", why),
			accepted ? "refused" : "accepted"))
		return;
	test_failure_value(g->t, "msr", msr);
	test_failure_value(g->t, "written", value);
}

static const char *errno_name(int error)
{
	return error ? strerrorname_np(error) : "success";
}

void expect_errno(struct test_run *t, const char *id, struct quantity error, int expected,
		  const char *what)
{
	EXPECT_THAT(t, id, IS_EXACTLY(error, expected),
		    TEXT("%s gives %s", what, errno_name(expected)), errno_name((int)error.n));
}

struct quantity vmm_try_pmu_config(struct guest *g, const struct pmu *pmu_config)
{
	struct quantity error;

	guest_run(g);
	error = vcpu_describe(&g->vcpu, g->t->host, pmu_config);
	if (!error.n) {
		g->pmu_config = *pmu_config;
		g->pmu = pmu_clamp(pmu_config, &g->t->host->kvm.pmu);
		script.counters_described |= pmu_counter_mask(&g->pmu);
	}
	return error;
}

struct quantity vmm_try_leaf(struct guest *g, uint32_t function, const struct cpuid_leaf *leaf)
{
	guest_run(g);
	return vcpu_replace_leaf(&g->vcpu, function, leaf);
}

struct cpuid_leaf vmm_supported_leaf(const struct host *host, uint32_t function)
{
	const struct kvm_cpuid2 *table = host->kvm.cpuid;

	for (const struct kvm_cpuid_entry2 *e = table->entries; e < table->entries + table->nent;
	     e++)
		if (e->function == function && !e->index)
			return (struct cpuid_leaf){ e->eax, e->ebx, e->ecx, e->edx };
	return (struct cpuid_leaf){ 0 };
}

struct quantity observe_supported(const struct host *host, uint32_t function,
				  enum cpuid_register reg, uint32_t mask)
{
	static const char *const names[] = { "eax", "ebx", "ecx", "edx" };
	struct cpuid_leaf leaf = vmm_supported_leaf(host, function);
	const uint32_t values[] = { leaf.eax, leaf.ebx, leaf.ecx, leaf.edx };
	int shift = __builtin_ctz(mask);

	return OBSERVED((values[reg] & mask) >> shift, NULL, "supported",
			"(supported_cpuid(%#x).%s & %#x) >> %d", function, names[reg], mask, shift);
}

struct quantity vmm_try_filter_bytes(struct guest *g, const struct filter *filter, size_t readable)
{
	guest_run(g);
	return machine_set_filter(g->vcpu.machine, filter, readable);
}

void vmm_set_filter(struct guest *g, const struct filter *filter)
{
	struct quantity error = vmm_try_filter_bytes(g, filter, sizeof(*filter));

	EXPECT_SETUP(g->t, "filter.set", IS_EXACTLY(error, 0),
		     TEXT("KVM_SET_PMU_EVENT_FILTER accepts a valid list of %u events",
			  filter->nr_events),
		     errno_name((int)error.n));
}

void vmm_lift_filter(struct guest *g)
{
	vmm_set_filter(g, &(struct filter){ .action = KVM_PMU_EVENT_DENY });
}

void vmm_deny_msr(struct guest *g, uint32_t msr)
{
	struct machine *machine = g->vcpu.machine;
	uint64_t none_allowed = 0;
	struct kvm_msr_filter filter = {
		.flags = KVM_MSR_FILTER_DEFAULT_ALLOW,
		.ranges = { { .flags = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE,
			      .nmsrs = 1,
			      .base = msr,
			      .bitmap = (uint8_t *)&none_allowed } },
	};

	guest_run(g);
	machine->denies_an_msr = true;
	vm_ioctl(machine->vm, KVM_X86_SET_MSR_FILTER, &filter);
	TRACE("VMM", "  denies %s", msr_name(msr).text);
	SCRIPT("deny_msr(%s, %s)", machine->name_in_reproducer, msr_symbol(msr).text);
}

struct quantity vmm_try_capability(struct guest *g, uint64_t flags)
{
	guest_run(g);
	g->vcpu.machine->is_retired = true;
	return machine_set_pmu_capability(g->vcpu.machine, flags);
}

void vmm_send_init(struct guest *g)
{
	struct kvm_msi init = { .address_lo = MSI_ADDRESS | g->vcpu.kvm->id
								    << MSI_DESTINATION_SHIFT,
				.data = MSI_ASSERT_INIT };
	struct kvm_mp_state state;
	struct kvm_regs regs;

	guest_run(g);
	if (g->dead)
		return;
	vcpu_run_complete_io(g->vcpu.kvm);
	TEST_ASSERT(__vm_ioctl(g->vcpu.machine->vm, KVM_SIGNAL_MSI, &init) > 0,
		    "no APIC took INIT");
	/* Asking for its state makes the vCPU act on the INIT. */
	vcpu_mp_state_get(g->vcpu.kvm, &state);
	vcpu_regs_get(g->vcpu.kvm, &regs);
	TEST_ASSERT(regs.rip == RESET_RIP, "INIT did not reset the vCPU");
	SCRIPT("send_init(%s)", name_in_reproducer(g));
	guest_boot(g);
}

bool vmm_move_memory(struct guest *g, int node)
{
	guest_run(g);
	script_refuse("it moves memory between NUMA nodes, with libnuma");
	return machine_move_memory(g->vcpu.machine, node);
}
