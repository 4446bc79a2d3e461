// SPDX-License-Identifier: GPL-2.0-only
#include "vpmu/host.h"

#include <cpuid.h>
#include <errno.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "host/cpuid.h"
#include "host/kvm.h"
#include "host/sysfs.h"
#include "util/kernel_version.h"
#include "vpmu/util.h"

#define KVM_PARAMETERS "/sys/module/kvm/parameters/"

/* What KVM has offered ever since 6.1, where the hardware has as much. */
#define LEAST_INTEL_VERSION 2
#define LEAST_INTEL_GP	    8
#define LEAST_INTEL_FIXED   3
#define LEAST_INTEL_EVENTS  (EVENT_SLOTS + 1)
#define PERFMON_V2_SINCE    LINUX_VERSION(6, 5)

struct cpuid_leaf host_cpuid(uint32_t function)
{
	struct cpuid_leaf leaf = { 0 };

	__get_cpuid_count(function, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

static void read_names(struct host *host)
{
	struct cpuid_leaf id = host_cpuid(LEAF_VENDOR);
	uint32_t vendor[] = { id.ebx, id.edx, id.ecx };
	struct cpuid_leaf brand[] = { host_cpuid(LEAF_BRAND), host_cpuid(LEAF_BRAND + 1),
				      host_cpuid(LEAF_BRAND + 2) };

	memcpy(host->vendor_id, vendor, sizeof(vendor));
	memcpy(host->cpu_name, brand, sizeof(brand));
	if (!strcmp(host->vendor_id, "GenuineIntel"))
		host->cpu.vendor = VENDOR_INTEL;
	else if (!strcmp(host->vendor_id, "AuthenticAMD") ||
		 !strcmp(host->vendor_id, "HygonGenuine"))
		host->cpu.vendor = VENDOR_AMD;
	else
		host->cpu.vendor = VENDOR_UNKNOWN;
}

static void read_cpu(struct host *host)
{
	struct pmu_leaves *leaves = &host->leaves;

	read_names(host);
	*leaves = (struct pmu_leaves){ .features = host_cpuid(LEAF_FEATURES),
				       .more_features = host_cpuid(LEAF_MORE_FEATURES),
				       .intel_pmu = host_cpuid(LEAF_INTEL_PMU),
				       .extended_features = host_cpuid(LEAF_EXTENDED_FEATURES),
				       .amd_pmu = host_cpuid(LEAF_AMD_PMU) };
	host->cpu.family = cpuid_family(leaves);
	host->cpu.model = cpuid_model(leaves);
	host->hardware = pmu_from_cpuid(host->cpu.vendor, leaves);
	host->has_virtualization = cpuid_has_virtualization(leaves);
	host->is_virtual_machine = leaves->features.ecx & FEATURES_ECX_HYPERVISOR;
	host->is_hybrid = host->cpu.vendor == VENDOR_INTEL &&
			  (leaves->more_features.edx & MORE_FEATURES_EDX_HYBRID);
}

static void read_kernel(struct host *host)
{
	struct utsname names;
	uint64_t version;

	uname(&names);
	version = kernel_version_parse(names.release, names.version, NULL);
	host->kernel = LINUX_VERSION(VERSION_MAJOR(version), VERSION_MINOR(version));
	host->kvm_loaded = directory_has("/sys/class/misc", "kvm");
	/* Perf names it for its kind of core in every model that can be a hybrid. */
	host->perf_has_pmu = directory_has(PERF_PMUS, "cpu");
	if (host->perf_has_pmu == SETTING_OFF)
		host->perf_has_pmu = directory_has(PERF_PMUS, "cpu_core");
	host->freeze_on_smi = read_setting(PERF_PMUS "/cpu/freeze_on_smi");
	host->enable_pmu = read_setting(KVM_PARAMETERS "enable_pmu");
	host->force_emulation = read_setting(KVM_PARAMETERS "force_emulation_prefix");
	host->ignore_msrs = read_setting(KVM_PARAMETERS "ignore_msrs");
	host->has_parameters = host->ignore_msrs != SETTING_UNKNOWN;
	host->vmware_backdoor = read_setting(KVM_PARAMETERS "enable_vmware_backdoor");
	host->mediated =
		read_setting("/sys/module/kvm_intel/parameters/enable_mediated_pmu") ==
			SETTING_ON ||
		read_setting("/sys/module/kvm_amd/parameters/enable_mediated_pmu") == SETTING_ON;
	host->apicv = read_setting(host->cpu.vendor == VENDOR_INTEL ?
					   "/sys/module/kvm_intel/parameters/enable_apicv" :
					   "/sys/module/kvm_amd/parameters/avic");
	host->nmi_watchdog = read_setting("/proc/sys/kernel/nmi_watchdog");
}

static void remove_pmu(struct pmu *pmu)
{
	*pmu = (struct pmu){ .vendor = pmu->vendor };
}

/* No CPUID bit says whether AMD's four legacy counters are there, so other signs must do. */
static void settle_amd_hardware(struct host *host)
{
	if (host->cpu.vendor == VENDOR_AMD && !host->hardware.core_msrs &&
	    host->is_virtual_machine && host->perf_has_pmu != SETTING_ON)
		remove_pmu(&host->hardware);
}

static void settle_amd_vpmu(struct host *host)
{
	if (host->cpu.vendor == VENDOR_AMD &&
	    (!host->hardware.version || host->enable_pmu == SETTING_OFF))
		remove_pmu(&host->kvm.pmu);
}

/* With no /sys only a KVM that nests says so, by offering it to L1. */
static bool kvm_has_last_branch(const struct host *host)
{
	enum setting lbrv = read_setting("/sys/module/kvm_amd/parameters/lbrv");

	if (host->cpu.vendor != VENDOR_AMD || !host->kvm.cpuid)
		return false;
	for (uint32_t i = 0; i < host->kvm.cpuid->nent; i++)
		if (host->kvm.cpuid->entries[i].function == LEAF_AMD_SVM &&
		    (host->kvm.cpuid->entries[i].edx & AMD_SVM_EDX_LBRV))
			return true;
	return lbrv == SETTING_ON;
}

/* RHEL 9 calls itself 5.14, and has the KVM of a 6.x. */
static void settle_version(struct host *host)
{
	const struct host_kvm *kvm = &host->kvm;

	host->kvm_is_backported = host->kernel < kvm->since ||
				  (kvm->surely_before && host->kernel >= kvm->surely_before);
	if (host->kvm_is_backported)
		host->kernel = kvm->since;
}

void host_read_without_kvm(struct host *host)
{
	*host = (struct host){ .kvm.open_error = ECANCELED };
	read_cpu(host);
	read_kernel(host);
	settle_amd_hardware(host);
}

void host_read(struct host *host)
{
	host_read_without_kvm(host);
	host_read_kvm(&host->kvm, host->cpu.vendor);
	settle_version(host);

	/* With no /sys: KVM lets a VM turn its PMU off only if there is one to turn off. */
	if (host->enable_pmu == SETTING_UNKNOWN && host->kvm.cpuid &&
	    host->kernel >= PMU_DISABLE_SINCE)
		host->enable_pmu = host->kvm.can_disable_pmu ? SETTING_ON : SETTING_OFF;
	settle_amd_vpmu(host);
	host->kvm.has_pebs_format_0 = host->is_virtual_machine &&
				      !pmu_pebs_format(&host->kvm.pmu) &&
				      (host->leaves.features.edx & host->kvm.leaves.features.edx &
				       FEATURES_EDX_DEBUG_STORE);
	host->kvm.has_last_branch = kvm_has_last_branch(host);
}

struct pmu host_least_vpmu(const struct host *host)
{
	struct pmu limit = host->hardware;

	if (pmu_is_intel(&limit)) {
		limit.version = LEAST_INTEL_VERSION;
		limit.nr_gp = LEAST_INTEL_GP;
		limit.nr_fixed = LEAST_INTEL_FIXED;
		limit.nr_events = LEAST_INTEL_EVENTS;
	} else if (limit.nr_gp < AMD64_NUM_COUNTERS_CORE) {
		/* PerfCtrExtCore promises six counters, and KVM offers no PerfMonV2 without it. */
		limit = pmu_amd_legacy(&limit);
	} else {
		limit.version = host->kernel >= PERFMON_V2_SINCE ? 2 : 1;
		limit.nr_gp = AMD64_NUM_COUNTERS_CORE;
	}
	return pmu_clamp(&host->hardware, &limit);
}

struct pmu host_usual_vpmu(const struct host *host)
{
	struct pmu pmu = host->kvm.pmu;

	pmu.capabilities &= PERF_CAP_FW_WRITES;
	return pmu;
}
