/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_HOST_KVM_H
#define VPMU_HOST_KVM_H

#include "vpmu/host.h"

#define KVM_DEVICE "/dev/kvm"

/* Asks KVM what it offers. Creates no VM, and copes with there being no KVM. */
void host_read_kvm(struct host_kvm *kvm, enum vendor vendor);
/* Makes a VM and a vCPU, to see whether perf refuses the counters to a mediated vPMU. */
bool kvm_finds_pmu_taken(void);

#endif
