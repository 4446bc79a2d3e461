/* SPDX-License-Identifier: GPL-2.0-only */
/* What a VMM does to a guest. Each of these first runs the steps that are queued. */
#ifndef VPMU_VMM_H
#define VPMU_VMM_H

#include "vpmu/filter.h"
#include "vpmu/guest.h"

struct vmm_read {
	struct quantity accepted, value;
};

/* KVM_GET_MSRS and KVM_SET_MSRS of one register, where KVM may refuse. */
struct vmm_read vmm_try_get(struct guest *g, uint32_t msr);
struct quantity vmm_try_set(struct guest *g, uint32_t msr, struct quantity value);
/* A refusal fails the case. */
struct quantity observe_vmm_msr(struct guest *g, uint32_t msr);
/* KVM_GET_MSR_INDEX_LIST */
const uint32_t *vmm_listed_msrs(size_t *count);
struct quantity observe_msr_listed(uint32_t msr);

void expect_vmm_get(struct guest *g, uint32_t msr, uint64_t value, const char *why);
void expect_vmm_set(struct guest *g, uint32_t msr, uint64_t value, bool accepted, const char *why);

/* These give 0 or an errno. */
struct quantity vmm_try_pmu_config(struct guest *g, const struct pmu *pmu_config);
/* Sets CPUID again with @leaf as subleaf 0 of @function, for what a shape cannot say. */
struct quantity vmm_try_leaf(struct guest *g, uint32_t function, const struct cpuid_leaf *leaf);
/* KVM finds an unreadable page after the first @readable bytes of @filter. */
struct quantity vmm_try_filter_bytes(struct guest *g, const struct filter *filter, size_t readable);
struct quantity vmm_try_capability(struct guest *g, uint64_t flags);
/* Expects one of those to be @expected; @what completes "expected ... gives EINVAL". */
void expect_errno(struct test_run *t, const char *id, struct quantity error, int expected,
		  const char *what);

/* Subleaf 0 of @function in KVM_GET_SUPPORTED_CPUID; zeros if there is none. */
struct cpuid_leaf vmm_supported_leaf(const struct host *host, uint32_t function);

enum cpuid_register {
	REGISTER_EAX,
	REGISTER_EBX,
	REGISTER_ECX,
	REGISTER_EDX,
};

/* The bits @mask of one register of that, moved down to bit 0. */
struct quantity observe_supported(const struct host *host, uint32_t function,
				  enum cpuid_register reg, uint32_t mask);

/* A refusal fails the case. */
void vmm_set_filter(struct guest *g, const struct filter *filter);
void vmm_lift_filter(struct guest *g);
/* KVM_X86_SET_MSR_FILTER: the VM's guests fault on @msr, in place of any that was denied before. */
void vmm_deny_msr(struct guest *g, uint32_t msr);

/*
 * Makes a new VM and, before it has a vCPU, sets KVM_CAP_PMU_CAPABILITY to each of @flags in turn;
 * @errors gets each result. Its guest is described t->pmu.
 */
struct guest *guest_new_after_capability(struct test_run *t, const uint64_t *flags,
					 struct quantity *errors, size_t count);

/* Destroys every VM of this process, and returns once KVM has. The case's guests are then gone. */
void vmm_close_vms(void);

/* Saves the guest as for a migration, but lets it run on where it is. */
void vmm_snapshot(struct guest *g);
/* Moves the guest to a new vCPU of a VM of its own, with no MSRs but those that KVM lists. */
void vmm_migrate(struct guest *g);
/* Sends INIT, then starts the guest's steps again in ring 0, as a SIPI would. */
void vmm_send_init(struct guest *g);
/* Gives the guest's VM HIGH_MEMORY, which nothing has touched. A migration leaves that behind. */
void vmm_add_high_memory(struct guest *g, bool log_dirty_pages);
/* KVM_GET_DIRTY_LOG: a bit for each page of it that was written since the last call. */
struct quantity observe_dirty_pages(struct guest *g);
/* Moves the memory of the guest's VM to a NUMA node. */
bool vmm_move_memory(struct guest *g, int node);

#endif
