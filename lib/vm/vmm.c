// SPDX-License-Identifier: GPL-2.0-only
#include "vm/internal.h"

#include <inttypes.h>

#include "vpmu/vmm.h"

#define MSI_ADDRESS	      0xfee00000
#define MSI_DESTINATION_SHIFT 12
#define MSI_ASSERT_INIT	      0x4500
#define RESET_RIP	      0xfff0

bool vmm_get_msr(struct guest *g, uint32_t msr, uint64_t *value)
{
	guest_run(g);
	return vcpu_try_get_msr(&g->vcpu, msr, value);
}

bool vmm_set_msr(struct guest *g, uint32_t msr, uint64_t value)
{
	guest_run(g);
	return vcpu_try_set_msr(&g->vcpu, msr, value);
}

const uint32_t *vmm_listed_msrs(size_t *count)
{
	const struct kvm_msr_list *list = kvm_get_msr_index_list();

	*count = list->nmsrs;
	return list->indices;
}

bool vmm_msr_is_listed(uint32_t msr)
{
	return kvm_msr_is_in_save_restore_list(msr);
}

void expect_vmm_get(struct guest *g, uint32_t msr, uint64_t value, const char *why)
{
	uint64_t seen;
	bool accepted = vmm_get_msr(g, msr, &seen);

	EXPECT(g->t, accepted && seen == value,
	       TEXT("KVM_GET_MSRS of %s gives %#" PRIx64 ": %s", msr_name(msr).text, value, why),
	       accepted ? TEXT("%#" PRIx64, seen) : "refused");
}

void expect_vmm_set(struct guest *g, uint32_t msr, uint64_t value, bool accepted, const char *why)
{
	EXPECT(g->t, vmm_set_msr(g, msr, value) == accepted,
	       TEXT("KVM_SET_MSRS of %#" PRIx64 " to %s is %s: %s", value, msr_name(msr).text,
		    accepted ? "accepted" : "refused", why),
	       accepted ? "refused" : "accepted");
}

int vmm_set_shape(struct guest *g, const struct pmu *shape)
{
	int error;

	guest_run(g);
	error = vcpu_describe(&g->vcpu, g->t->host, shape);
	if (!error) {
		g->shape = *shape;
		g->pmu = pmu_clamp(shape, &g->t->host->kvm.pmu);
	}
	return error;
}

int vmm_set_cpuid_leaf(struct guest *g, uint32_t function, const struct cpuid_leaf *leaf)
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

int vmm_try_filter(struct guest *g, const struct filter *filter)
{
	guest_run(g);
	return machine_try_filter(g->vcpu.machine, filter);
}

void vmm_set_filter(struct guest *g, const struct filter *filter)
{
	int error;

	guest_run(g);
	error = machine_set_filter(g->vcpu.machine, filter);
	if (error)
		test_fail(g->t,
			  TEXT("KVM_SET_PMU_EVENT_FILTER accepts a valid list of %u events",
			       filter->nr_events),
			  strerrorname_np(error));
}

void vmm_lift_filter(struct guest *g)
{
	vmm_set_filter(g, &(struct filter){ .action = KVM_PMU_EVENT_DENY });
}

int vmm_try_pmu_capability(struct guest *g, uint64_t flags)
{
	guest_run(g);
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

	vcpu_boot(&g->vcpu, g->slot);
	g->ring = RING_KERNEL;
	g->pmis_seen = 0;
}

bool vmm_move_memory(struct guest *g, int node)
{
	guest_run(g);
	return machine_move_memory(g->vcpu.machine, node);
}
