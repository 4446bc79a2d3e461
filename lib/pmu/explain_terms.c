// SPDX-License-Identifier: GPL-2.0-only
/* The terms that "vpmu-check explain" describes. */
#include <stddef.h>

#include "pmu/explain.h"

/* clang-format off */
const struct topic terms[] = {
	{ "pmu",
	  "A CPU's performance monitoring unit: registers that count events, such as instructions "
	  "or cycles. KVM gives a guest a virtual one (a vPMU) by backing each of its counters with "
	  "a perf event on the host.",
	  "count.branches cpuid.advertised cpuid.shape" },
	{ "gp",
	  "A general-purpose counter, which counts whatever event its selector names. A guest's "
	  "counter n is not hardware counter n: host perf chooses, each time that it schedules.",
	  "count.branches count.together" },
	{ "fixed",
	  "One of Intel's counters that count a single event each: 0 instructions, 1 cycles, "
	  "2 reference cycles, 3 slots.",
	  "count.tsc count.agree cpuid.fixed_unmasked filter.fixed" },
	{ "selector",
	  "The register that programs a GP counter: its event and unit mask, the rings in which it "
	  "counts, whether it interrupts, and its local enable.",
	  "msr.selector msr.reserved.selector count.switch" },
	{ "pmi",
	  "The interrupt that a counter raises when it wraps to zero. The local APIC's LVTPC "
	  "register says whether it arrives as a vector or as an NMI, and can mask it.",
	  "overflow.pmi overflow.lvtpc overflow.sampling overflow.several" },
	{ "sibling",
	  "The other logical CPU of a core that runs two at once (SMT, or Hyper-Threading). The two "
	  "share the core's pipeline slots, but each has counters of its own.",
	  "cpuid.advertised.any_thread slots.width" },
	{ "ibs",
	  "AMD's Instruction-Based Sampling: the core follows one operation in every so many, and "
	  "records its address and how long it took.",
	  "ibs" },
	{ "nmi",
	  "The non-maskable interrupt. Linux has its PMIs delivered as NMIs, so that it can sample "
	  "code that runs with interrupts off. An overflow of a guest's counter is first an NMI on "
	  "the host, which KVM then passes to the guest as its LVTPC asks. A guest that reports an "
	  "NMI \"for unknown reason\" may have had a PMI with no overflow. See also 'watchdog'.",
	  "overflow.pmi.nmi overflow.lvtpc.nmi overflow.sampling overflow.zeroed" },
	{ "watchdog",
	  "The host's NMI watchdog holds one hardware counter on each CPU, so a guest cannot use "
	  "them all at once, and the mediated vPMU starts no guest. 'sysctl kernel.nmi_watchdog=0' "
	  "turns it off.",
	  "count.together isolation.starved" },
	{ "lvtpc",
	  "The local APIC's entry for PMIs, at MSR 0x834 in x2APIC mode. It says whether they come "
	  "as a vector or as NMIs, and has a mask bit that Intel's APIC sets at each one.",
	  "overflow.lvtpc overflow.pmi" },
	{ "skid",
	  "How far a CPU runs on between an overflow and its PMI. The suite allows a PMI to come "
	  "1,000 events late, or up to 10,000 on a CPU where it has measured more, and on AMD's Zen. It "
	  "keeps each PMI's position as a measurement.",
	  "overflow.pmi overflow.rearm_on_time overflow.resumed overflow.wakes" },
	{ "rdpmc",
	  "The instruction that reads the counter whose index is in ECX. Outside ring 0 it needs "
	  "CR4.PCE.",
	  "count.rdpmc ring.rdpmc msr.rdpmc msr.rdpmc_vmware" },
	{ "pebs",
	  "Intel's Processor Event Based Sampling: at an overflow the CPU itself writes a record to "
	  "memory, which names the instruction with no skid. A guest has it only if "
	  "MSR_IA32_PERF_CAPABILITIES says so. It is what 'perf record -e EVENT:p' uses. KVM offers "
	  "basic records on GP counters, from Ice Lake servers on, and not with the mediated vPMU. "
	  "'doctor' says whether guests here can have it.",
	  "pebs msr.no_pebs msr.capabilities.unsupported" },
	{ "lbr",
	  "Last branch records: registers in which the CPU keeps the source and target of its latest "
	  "branches. They show the path to a sample, and are what 'perf record -b' reads. A guest "
	  "has Intel's 16 or 32 only if MSR_IA32_PERF_CAPABILITIES gives their format, which KVM "
	  "does from Haswell to Ice Lake. AMD has one record, with kvm_amd.lbrv=1. 'doctor' says "
	  "whether guests here can have them.",
	  "lbr cost.lbr msr.capabilities.lbr" },
	{ "pdcm",
	  "The bit of CPUID leaf 1 that says that MSR_IA32_PERF_CAPABILITIES exists.",
	  "cpuid.advertised.capabilities msr.capabilities.no_pdcm" },
	{ "perfmonv2",
	  "What AMD added in Zen 4: a count of the counters in CPUID leaf 0x80000022, and a global "
	  "control and status like Intel's. KVM offers it from Linux 6.5.",
	  "cpuid.advertised.core_counters cpuid.shape count.enable msr.status_set" },
	{ "mediated",
	  "The vPMU of Linux 7.0 and later, with enable_mediated_pmu: a guest owns the hardware "
	  "counters while it runs, and reaches them with no exit and no perf event. Nearly every case "
	  "runs on it as on the older kind.", "mediated" },
	{ "nested",
	  "A guest (L1) that is a hypervisor itself, and its guest (L2). L2 has no PMU of its own: "
	  "L1's counters run on in it, and L1 decides what L2 may touch.",
	  "nested mediated.nested" },
	{ "emulation",
	  "An instruction that exits does not retire on the hardware, so KVM counts it in software. "
	  "With kvm.force_emulation_prefix=1 a guest can have KVM emulate any instruction, which "
	  "many cases need.",
	  "emulate.counter emulate.instruction overflow.intercepted" },
	{ "check",
	  "One expectation of a case. Its id, such as pmi.count, stays the same when its words "
	  "change, so known issues match on it. Where a case uses one id on several lines of source, "
	  "the second line's check is pmi.count#2, and so on.", NULL },
	{ "measurement",
	  "A count that a case judged, kept in the result with its bounds and its unit, whether the "
	  "case passed or not. 'run -v' shows them.", NULL },
	{ "allowance",
	  "A reason for which a bound was moved from the exact count, such as an erratum or the PMI "
	  "handler's own instructions. A result has each that was used, and by how much.", NULL },
	{ "doubt",
	  "The host disturbed every try at the case, so that its bounds were wider than "
	  "usual. On AMD, for example, each VM exit for a host interrupt adds one to the upper bound, "
	  "which could hide a count that is one too high. A pass in doubt "
	  "is still a pass.", NULL },
	{ "pass", "The case checked at least one thing, and all were as its rule demands.", NULL },
	{ "fail",
	  "KVM or the CPU broke the case's rule. The exit status is 1.\n"
	  "Under --repeat, a case that passes only sometimes is flaky, and fails too.", NULL },
	{ "skip",
	  "This CPU, kernel or user cannot run the case; the result says why. Something that KVM "
	  "ought to offer here and does not is a failure, never a skip.", NULL },
	{ "known",
	  "The case failed just as an entry in a list of known issues describes: the built-in "
	  "list, or one given with --known. The exit status is 0, or 1 under --strict.", NULL },
	{ "blocked",
	  "The case counted too little, and the host itself holds hardware counters that it needed. "
	  "The evidence is the NMI watchdog's setting, or that host perf could not schedule the "
	  "same events either. The exit status is 0, or 1 under --strict.", NULL },
	{ "error",
	  "The suite could not do its part: its process died, or a case checked nothing. This is no "
	  "verdict on KVM. The exit status is 3, unless a case also failed.", NULL },
	{ "timeout", "A case gave no verdict within --timeout seconds. It counts as a failure.", NULL },
	{ NULL, NULL, NULL },
};
/* clang-format on */
