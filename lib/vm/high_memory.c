// SPDX-License-Identifier: GPL-2.0-only
/* A second memory slot, for what the CPU itself writes to a guest's memory. */
#include "vm/internal.h"

#define HIGH_SLOT 1

void vmm_add_high_memory(struct guest *g, bool log_dirty_pages)
{
	struct machine *machine = g->vcpu.machine;

	guest_run(g);
	machine->is_retired = true;
	vm_userspace_mem_region_add(machine->vm, VM_MEM_SRC_ANONYMOUS, HIGH_MEMORY, HIGH_SLOT,
				    HIGH_MEMORY_SIZE / PAGE_SIZE,
				    log_dirty_pages ? KVM_MEM_LOG_DIRTY_PAGES : 0);
	machine_map(machine, HIGH_MEMORY, HIGH_MEMORY_SIZE);
	SCRIPT("add_high_memory(%s, %s)", machine->name_in_reproducer,
	       log_dirty_pages ? "KVM_MEM_LOG_DIRTY_PAGES" : "0");
}

struct quantity observe_dirty_pages(struct guest *g)
{
	uint64_t pages = 0;

	guest_run(g);
	kvm_vm_get_dirty_log(g->vcpu.machine->vm, HIGH_SLOT, &pages);
	return RETURNED(pages, "dirty", "dirty_pages(%s)", g->vcpu.machine->name_in_reproducer);
}
