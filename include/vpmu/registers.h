/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU's registers and bits, by the names that Linux gives them wherever it has one. */
#ifndef VPMU_REGISTERS_H
#define VPMU_REGISTERS_H

#include <stdint.h>

#define BIT64(n)     (UINT64_C(1) << (n))
#define LOW_BITS(n)  ((n) >= 64 ? ~UINT64_C(0) : BIT64((n) % 64) - 1)
#define BITS(hi, lo) (LOW_BITS((hi) + 1) & ~LOW_BITS(lo))

#define MSR_IA32_PERFCTR0		0xc1u
#define MSR_P6_EVNTSEL0			0x186u
#define MSR_IA32_MISC_ENABLE		0x1a0u
#define MSR_OFFCORE_RSP_0		0x1a6u
#define MSR_LBR_SELECT			0x1c8u
#define MSR_LBR_TOS			0x1c9u
#define MSR_IA32_DEBUGCTLMSR		0x1d9u
#define MSR_IA32_LASTBRANCHFROMIP	0x1dbu
#define MSR_IA32_LASTBRANCHTOIP		0x1dcu
#define MSR_IA32_LASTINTFROMIP		0x1ddu
#define MSR_IA32_LASTINTTOIP		0x1deu
#define MSR_CORE_PERF_FIXED_CTR0	0x309u
#define MSR_PERF_METRICS		0x329u
#define MSR_IA32_PERF_CAPABILITIES	0x345u
#define MSR_CORE_PERF_FIXED_CTR_CTRL	0x38du
#define MSR_CORE_PERF_GLOBAL_STATUS	0x38eu
#define MSR_CORE_PERF_GLOBAL_CTRL	0x38fu
#define MSR_CORE_PERF_GLOBAL_OVF_CTRL	0x390u
#define MSR_CORE_PERF_GLOBAL_STATUS_SET 0x391u
#define MSR_CORE_PERF_GLOBAL_INUSE	0x392u
#define MSR_IA32_PEBS_ENABLE		0x3f1u
#define MSR_PEBS_DATA_CFG		0x3f2u
#define MSR_IA32_PMC0			0x4c1u
#define MSR_IA32_DS_AREA		0x600u
#define MSR_LBR_NHM_FROM		0x680u
#define MSR_LBR_NHM_TO			0x6c0u
#define MSR_LBR_INFO_0			0xdc0u

#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS     0xc0000300u
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL	      0xc0000301u
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR 0xc0000302u
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_SET 0xc0000303u
#define MSR_K7_EVNTSEL0			      0xc0010000u
#define MSR_K7_PERFCTR0			      0xc0010004u
#define MSR_F15H_PERF_CTL0		      0xc0010200u /* selectors and counters alternate */
#define MSR_F15H_PERF_CTR0		      0xc0010201u

#define AMD64_NUM_COUNTERS	4
#define AMD64_NUM_COUNTERS_CORE 6
#define AMD_COUNTER_WIDTH	48
#define INTEL_LEGACY_COUNTERS	2 /* the P6's, which KVM answers for even with no PMU */

#define ARCH_PERFMON_EVENTSEL_EVENT	  BITS(7, 0)
#define EVENTSEL_UMASK_SHIFT		  8
#define ARCH_PERFMON_EVENTSEL_UMASK	  BITS(15, 8)
#define ARCH_PERFMON_EVENTSEL_USR	  BIT64(16)
#define ARCH_PERFMON_EVENTSEL_OS	  BIT64(17)
#define ARCH_PERFMON_EVENTSEL_EDGE	  BIT64(18)
#define ARCH_PERFMON_EVENTSEL_PIN_CONTROL BIT64(19)
#define ARCH_PERFMON_EVENTSEL_INT	  BIT64(20)
#define ARCH_PERFMON_EVENTSEL_ANY	  BIT64(21)
#define ARCH_PERFMON_EVENTSEL_ENABLE	  BIT64(22)
#define ARCH_PERFMON_EVENTSEL_INV	  BIT64(23)
#define EVENTSEL_CMASK(n)		  ((uint64_t)(n) << 24)

#define HSW_IN_TX		  BIT64(32)
#define HSW_IN_TX_CHECKPOINTED	  BIT64(33)
#define INTEL_CHECKPOINT_COUNTER  2 /* the only counter with that bit */
#define AMD64_EVENTSEL_EVENT_HIGH BITS(35, 32)
#define AMD64_EVENTSEL_GUESTONLY  BIT64(40)
#define AMD64_EVENTSEL_HOSTONLY	  BIT64(41)

/* Each fixed counter has a field of four bits in the fixed control. */
#define INTEL_FIXED_0_KERNEL		       BIT64(0)
#define INTEL_FIXED_0_USER		       BIT64(1)
#define INTEL_FIXED_0_ANYTHREAD		       BIT64(2)
#define INTEL_FIXED_0_ENABLE_PMI	       BIT64(3)
#define INTEL_FIXED_BITS_MASK		       BITS(3, 0)
#define intel_fixed_bits_by_idx(index, fields) ((uint64_t)(fields) << (4 * (index)))

/* In the global registers, GP counter n has bit n, and fixed counter n has bit 32 + n. */
#define INTEL_PMC_IDX_FIXED	    32
#define GLOBAL_STATUS_TRACE_TOPAPMI BIT64(55)
#define GLOBAL_STATUS_BUFFER_OVF    BIT64(62)
#define GLOBAL_STATUS_COND_CHG	    BIT64(63)

#define PERF_CAP_LBR_FMT       BITS(5, 0)
#define PERF_CAP_PEBS_TRAP     BIT64(6)
#define PERF_CAP_ARCH_REG      BIT64(7)
#define PERF_CAP_PEBS_FORMAT   BITS(11, 8)
#define PERF_CAP_FW_WRITES     BIT64(13)
#define PERF_CAP_PEBS_BASELINE BIT64(14)
#define PERF_CAP_PEBS_MASK \
	(PERF_CAP_PEBS_TRAP | PERF_CAP_ARCH_REG | PERF_CAP_PEBS_FORMAT | PERF_CAP_PEBS_BASELINE)

#define MAX_LBRS		       32
#define DEBUGCTLMSR_LBR		       BIT64(0)
#define DEBUGCTLMSR_FREEZE_LBRS_ON_PMI BIT64(11)

#define MSR_IA32_MISC_ENABLE_EMON	  BIT64(7)
#define MSR_IA32_MISC_ENABLE_BTS_UNAVAIL  BIT64(11)
#define MSR_IA32_MISC_ENABLE_PEBS_UNAVAIL BIT64(12)

#define VMWARE_BACKDOOR_PMC_HOST_TSC 0x10000u
#define NR_VMWARE_BACKDOOR_PMCS	     3
#define INTEL_RDPMC_METRICS	     0x20000000u
#define INTEL_RDPMC_FIXED	     0x40000000u
#define INTEL_RDPMC_FAST	     0x80000000u

/* KVM refuses to read this unless the VMM has set MCG_CTL_P, and even with kvm.ignore_msrs. */
#define MSR_IA32_MCG_CTL 0x17bu

#define X2APIC_NO_SUCH_REGISTER 0x804u
#define X2APIC_EOI		0x80bu
#define X2APIC_SPIV		0x80fu
#define X2APIC_LVTPC		0x834u
#define APIC_SPIV_APIC_ENABLED	BIT64(8)
#define APIC_DM_NMI		BIT64(10)
#define APIC_LVT_MASKED		BIT64(16)

#endif
