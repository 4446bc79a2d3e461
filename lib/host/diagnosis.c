// SPDX-License-Identifier: GPL-2.0-only
/* Finds the most basic reason why guests on a host cannot have a PMU. */
#include "host/probe.h"

#include <errno.h>
#include <stddef.h>

#define OBSTACLE(...)                                                    \
	({                                                               \
		static const struct obstacle obstacle = { __VA_ARGS__ }; \
		&obstacle;                                               \
	})
/* An obstacle in the hardware needs another machine, and one in the software only a change here. */
#define IN_HARDWARE(id, cause, remedy) OBSTACLE(id, true, cause, remedy " " TRY_THE_LAB)
#define IN_SOFTWARE(id, cause, remedy) OBSTACLE(id, false, cause, remedy)

#define VM_HAS_NO_PMU \
	"This machine is itself a virtual machine, and its hypervisor gives it no PMU to pass on."

static const struct obstacle *why_no_hardware_pmu(const struct host *host)
{
	if (!host->is_virtual_machine)
		return IN_HARDWARE(
			"no-hardware-pmu", "The CPU has no architectural PMU.",
			"Check that the firmware does not hide it, or use another host.");
	/* A PMU would not help on AMD, since L0's KVM drops the GuestOnly bit of L1's selectors. */
	if (host->cpu.vendor == VENDOR_AMD)
		return IN_HARDWARE(
			"no-hardware-pmu", VM_HAS_NO_PMU,
			"Run on bare metal: on AMD, nested guests cannot count apart from their host.");
	return IN_HARDWARE(
		"no-hardware-pmu", VM_HAS_NO_PMU,
		"Run on bare metal, or have that hypervisor expose a PMU and nested virtualization (QEMU: -cpu host,pmu=on).");
}

static const struct obstacle *why_no_kvm(const struct host *host)
{
	int error = host->kvm.open_error;

	if (error == EACCES || error == EPERM)
		return IN_SOFTWARE(
			"no-permission", "This user has no permission to open /dev/kvm.",
			"Join its group with 'sudo usermod -aG kvm $USER' and log in again, or run as root.");
	if (error != ENOENT && error != ENODEV && error != ENXIO)
		return IN_SOFTWARE(
			"kvm-unusable", "/dev/kvm does not answer as KVM does.",
			"Check that it is KVM's character device (10, 232), and look for KVM's messages in dmesg.");
	if (host->kvm_loaded == SETTING_ON)
		return IN_SOFTWARE(
			"no-kvm-device", "KVM is loaded, but there is no /dev/kvm here.",
			"Mount devtmpfs on /dev or, in a container, pass the device in (--device /dev/kvm).");
	if (host->cpu.vendor == VENDOR_INTEL)
		return IN_SOFTWARE(
			"kvm-not-loaded", "KVM is not loaded.",
			"Run 'modprobe kvm_intel' as root. If that fails, enable VT-x in the firmware.");
	return IN_SOFTWARE(
		"kvm-not-loaded", "KVM is not loaded.",
		"Run 'modprobe kvm_amd' as root. If that fails, enable SVM in the firmware.");
}

/* Perf's events do not follow a thread to the other kind of core. A mediated vPMU has none. */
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

/* If KVM offers no PMU for none of these reasons, that is a bug, which the tests report. */
const struct obstacle *host_find_obstacle(const struct host *host)
{
	if (host->cpu.vendor == VENDOR_UNKNOWN)
		return IN_HARDWARE(
			"other-vendor",
			"The CPU is neither Intel's nor AMD's, and this suite knows only those.",
			"Run it on an Intel or AMD host.");
	if (!host->hardware.version)
		return why_no_hardware_pmu(host);
	if (!host->has_virtualization)
		return IN_HARDWARE(
			"no-virtualization",
			"The CPU offers no hardware virtualization (VMX or SVM).",
			"Enable it in the firmware or, in a virtual machine, enable nested virtualization.");
	if (hybrid_rules_pmu_out(host))
		return IN_HARDWARE(
			"hybrid-cpu",
			"The CPU has two kinds of core, and KVM gives guests no PMU on such CPUs.",
			"Use a host with one kind of core.");
	if (host->kvm.open_error)
		return why_no_kvm(host);
	if (host->perf_has_pmu == SETTING_OFF)
		return IN_SOFTWARE(
			"no-perf-driver",
			"The kernel's perf driver did not take the PMU, so KVM has none to give to guests.",
			"'dmesg | grep \"Performance Events\"' says why. The kernel may be too old for this CPU, or the firmware may own the counters.");
	if (host->enable_pmu == SETTING_OFF)
		return IN_SOFTWARE(
			"pmu-disabled", "KVM's guest PMU is turned off: kvm.enable_pmu is N.",
			"Stop all VMs and reload KVM with 'modprobe kvm enable_pmu=1', or boot with kvm.enable_pmu=1. Look for the setting in /etc/modprobe.d.");
	return NULL;
}
