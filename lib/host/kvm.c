// SPDX-License-Identifier: GPL-2.0-only
#include "host/kvm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "vpmu/util.h"

#define MAX_CPUID_ENTRIES 256

/* Newer than Debian 12's headers. */
#ifndef KVM_CAP_PMU_EVENT_MASKED_EVENTS
#define KVM_CAP_PMU_EVENT_MASKED_EVENTS 226
#endif

static const struct kvm_cpuid2 *read_supported_cpuid(int fd)
{
	static union {
		struct kvm_cpuid2 table;
		char room[sizeof(struct kvm_cpuid2) +
			  MAX_CPUID_ENTRIES * sizeof(struct kvm_cpuid_entry2)];
	} supported;

	supported.table.nent = MAX_CPUID_ENTRIES;
	return ioctl(fd, KVM_GET_SUPPORTED_CPUID, &supported.table) ? NULL : &supported.table;
}

static void pick_pmu_leaves(const struct kvm_cpuid2 *table, struct pmu_leaves *leaves)
{
	for (uint32_t i = 0; i < table->nent; i++) {
		const struct kvm_cpuid_entry2 *entry = &table->entries[i];
		struct cpuid_leaf *leaf = pmu_leaf(leaves, entry->function);

		if (leaf && !entry->index)
			*leaf = (struct cpuid_leaf){ entry->eax, entry->ebx, entry->ecx,
						     entry->edx };
	}
}

static uint64_t read_feature_msr(int fd, uint32_t msr)
{
	struct kvm_msrs *msrs = xcalloc(1, sizeof(*msrs) + sizeof(msrs->entries[0]));
	uint64_t value;

	msrs->nmsrs = 1;
	msrs->entries[0].index = msr;
	value = ioctl(fd, KVM_GET_MSRS, msrs) == 1 ? msrs->entries[0].data : 0;
	free(msrs);
	return value;
}

static int read_capability(int fd, unsigned long capability)
{
	int value = ioctl(fd, KVM_CHECK_EXTENSION, capability);

	return value < 0 ? 0 : value;
}

/* KVM asks perf for the counters when a VM with local APICs gets its first vCPU. */
static bool vcpu_finds_pmu_taken(int fd)
{
	struct kvm_enable_cap local_apic = { .cap = KVM_CAP_SPLIT_IRQCHIP };
	int vm = ioctl(fd, KVM_CREATE_VM, 0), vcpu = -1;
	bool taken;

	if (vm < 0)
		return false;
	if (!ioctl(vm, KVM_ENABLE_CAP, &local_apic))
		vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	taken = vcpu < 0 && errno == EBUSY;
	if (vcpu >= 0)
		close(vcpu);
	close(vm);
	return taken;
}

void host_read_kvm(struct host_kvm *kvm, enum vendor vendor, bool mediated)
{
	int fd = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);

	*kvm = (struct host_kvm){ .cpuid = fd < 0 ? NULL : read_supported_cpuid(fd) };
	if (kvm->cpuid) {
		pick_pmu_leaves(kvm->cpuid, &kvm->leaves);
		kvm->pmu = pmu_from_cpuid(vendor, &kvm->leaves);
		if (kvm->pmu.pdcm)
			kvm->pmu.capabilities = read_feature_msr(fd, MSR_IA32_PERF_CAPABILITIES);
		kvm->has_filter = read_capability(fd, KVM_CAP_PMU_EVENT_FILTER);
		kvm->has_masked_filter = read_capability(fd, KVM_CAP_PMU_EVENT_MASKED_EVENTS);
		kvm->can_disable_pmu =
			read_capability(fd, KVM_CAP_PMU_CAPABILITY) & KVM_PMU_CAP_DISABLE;
		kvm->pmu_is_taken = mediated && vcpu_finds_pmu_taken(fd);
	} else {
		kvm->open_error = errno;
	}
	if (fd >= 0)
		close(fd);
}
