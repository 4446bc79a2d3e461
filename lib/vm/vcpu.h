/* SPDX-License-Identifier: GPL-2.0-only */
/* One of KVM's vCPUs: its creation, its model and its statistics. */
#ifndef VPMU_VCPU_H
#define VPMU_VCPU_H

#include "vm/machine.h"
#include "vpmu/vmm.h"

struct vcpu {
	struct machine *machine;
	struct kvm_vcpu *kvm;
	int stats_fd;
	uint64_t exits; /* as last read */
	const char *name_in_reproducer;
};

/* The vCPU has no CPUID yet. */
struct vcpu vcpu_make(struct machine *machine);
/* KVM keeps the vCPU until its VM goes; this only gives up its statistics. */
void vcpu_abandon(struct vcpu *vcpu);

/* "vm1.vcpu0", for a trace. It lasts until the next call. */
const char *vcpu_label(const struct vcpu *vcpu);

/* These give 0 or an errno. */
struct quantity vcpu_describe(struct vcpu *vcpu, const struct host *host,
			      const struct pmu *pmu_config);
struct quantity vcpu_replace_leaf(struct vcpu *vcpu, uint32_t function,
				  const struct cpuid_leaf *leaf);

/* Readies the vCPU to run the steps in area @slot from the first, in ring 0. */
void vcpu_boot(struct vcpu *vcpu, unsigned int slot);

struct vmm_read vcpu_try_get_msr(struct vcpu *vcpu, uint32_t msr);
struct quantity vcpu_try_set_msr(struct vcpu *vcpu, uint32_t msr, struct quantity value);

/* VM exits since the last call. */
uint64_t vcpu_new_exits(struct vcpu *vcpu);
/* Of all its exits so far, those for the host's interrupts. */
uint64_t vcpu_interrupt_exits(const struct vcpu *vcpu);
int vcpu_tsc_khz(const struct vcpu *vcpu);
/* Nanoseconds that it has spent halted and scheduled out. */
uint64_t vcpu_time_asleep(const struct vcpu *vcpu);

#endif
