// SPDX-License-Identifier: GPL-2.0-only
#include "host/diagnosis.h"

#include <errno.h>
#include <stddef.h>

static const struct obstacle other_vendor = {
	"other-vendor", true,
	"The CPU is neither Intel's nor AMD's, and this suite knows only those.",
	"Run it on an Intel or AMD host. " TRY_THE_LAB
};

static const struct obstacle no_pmu_in_vm = {
	"no-hardware-pmu", true,
	"This machine is itself a virtual machine, and its hypervisor gives it no PMU to pass on.",
	"Run on bare metal, or have that hypervisor expose a PMU and nested virtualization (QEMU: -cpu host,pmu=on). " TRY_THE_LAB
};

/* With a PMU it would meet the next obstacle: an outer KVM drops a selector's guest-only bit. */
static const struct obstacle no_pmu_in_amd_vm = {
	"no-hardware-pmu", true,
	"This machine is itself a virtual machine, and its hypervisor gives it no PMU to pass on.",
	"Run on bare metal: on AMD, nested guests cannot count apart from their host. " TRY_THE_LAB
};

static const struct obstacle no_pmu = {
	"no-hardware-pmu", true, "The CPU has no architectural PMU.",
	"Check that the firmware does not hide it, or use another host. " TRY_THE_LAB
};

static const struct obstacle no_virtualization = {
	"no-virtualization", true, "The CPU offers no hardware virtualization (VMX or SVM).",
	"Enable it in the firmware or, in a virtual machine, enable nested virtualization. " TRY_THE_LAB
};

static const struct obstacle hybrid = {
	"hybrid-cpu", true,
	"The CPU has two kinds of core, and KVM gives guests no PMU on such CPUs.",
	"Use a host with one kind of core. " TRY_THE_LAB
};

static const struct obstacle not_loaded_intel = {
	"kvm-not-loaded", false, "KVM is not loaded.",
	"Run 'modprobe kvm_intel' as root. If that fails, enable VT-x in the firmware."
};

static const struct obstacle not_loaded_amd = {
	"kvm-not-loaded", false, "KVM is not loaded.",
	"Run 'modprobe kvm_amd' as root. If that fails, enable SVM in the firmware."
};

static const struct obstacle no_device = {
	"no-kvm-device", false, "KVM is loaded, but there is no /dev/kvm here.",
	"Mount devtmpfs on /dev or, in a container, pass the device in (--device /dev/kvm)."
};

static const struct obstacle no_permission = {
	"no-permission", false, "This user has no permission to open /dev/kvm.",
	"Join its group with 'sudo usermod -aG kvm $USER' and log in again, or run as root."
};

static const struct obstacle unusable_device = {
	"kvm-unusable", false, "/dev/kvm does not answer as KVM does.",
	"Check that it is KVM's character device (10, 232), and look for KVM's messages in dmesg."
};

static const struct obstacle no_perf_driver = {
	"no-perf-driver", false,
	"The kernel's perf driver did not take the PMU, so KVM has none to give to guests.",
	"'dmesg | grep \"Performance Events\"' says why. The kernel may be too old for this CPU, or the firmware may own the counters."
};

static const struct obstacle pmu_off = {
	"pmu-disabled", false, "KVM's guest PMU is turned off: kvm.enable_pmu is N.",
	"Stop all VMs and reload KVM with 'modprobe kvm enable_pmu=1', or boot with kvm.enable_pmu=1. Look for the setting in /etc/modprobe.d."
};

static const struct obstacle *device_obstacle(const struct host *host)
{
	switch (host->kvm.open_error) {
	case EACCES:
	case EPERM:
		return &no_permission;
	case ENOENT:
	case ENODEV:
	case ENXIO:
		if (host->kvm_loaded == SETTING_ON)
			return &no_device;
		return host->cpu.vendor == VENDOR_INTEL ? &not_loaded_intel : &not_loaded_amd;
	default:
		return &unusable_device;
	}
}

/* Perf's events do not follow a thread to the other kind of core. A mediated vPMU needs none. */
static bool hybrid_rules_pmu_out(const struct host *host)
{
	return host->is_hybrid && !(host->mediated && host->kvm.pmu.version);
}

bool host_has_kvm_without_pmu(const struct host *host)
{
	return host->cpu.vendor != VENDOR_UNKNOWN && !host->kvm.open_error &&
	       (!host->hardware.version || hybrid_rules_pmu_out(host) ||
		host->perf_has_pmu == SETTING_OFF || host->enable_pmu == SETTING_OFF);
}

/* A PMU that KVM fails to offer for none of these reasons is a bug, which the tests report. */
const struct obstacle *host_find_obstacle(const struct host *host)
{
	if (host->cpu.vendor == VENDOR_UNKNOWN)
		return &other_vendor;
	if (!host->hardware.version)
		return !host->is_virtual_machine      ? &no_pmu :
		       host->cpu.vendor == VENDOR_AMD ? &no_pmu_in_amd_vm :
							&no_pmu_in_vm;
	if (!host->has_virtualization)
		return &no_virtualization;
	if (hybrid_rules_pmu_out(host))
		return &hybrid;
	if (host->kvm.open_error)
		return device_obstacle(host);
	if (host->perf_has_pmu == SETTING_OFF)
		return &no_perf_driver;
	return host->enable_pmu == SETTING_OFF ? &pmu_off : NULL;
}
