/* SPDX-License-Identifier: GPL-2.0-only */
/* AMD's Instruction-Based Sampling: its CPUID bits and registers, from the APM volume 2. */
#ifndef VPMU_IBS_H
#define VPMU_IBS_H

#include "vpmu/cpuid.h"

#define RULE_IBS "AMD APM volume 2, Instruction-Based Sampling"

#define IBS_CPUID_FEATURES 0x8000001bu
#define EXTENDED_ECX_IBS   (1u << 10)
#define IBS_CAPS_AVAIL	   (1u << 0)
#define IBS_CAPS_OPSAM	   (1u << 2)
#define IBS_CAPS_RDWROPCNT (1u << 3)
#define IBS_CAPS_OPCNT	   (1u << 4)

#define MSR_AMD64_IBSFETCHCTL	 0xc0011030u
#define MSR_AMD64_IBSFETCHPHYSAD 0xc0011032u
#define MSR_AMD64_IBSOPCTL	 0xc0011033u
#define MSR_AMD64_IBSOPRIP	 0xc0011034u
#define MSR_AMD64_IBSOPDATA	 0xc0011035u
#define MSR_AMD64_IBSOPDATA3	 0xc0011037u
#define MSR_AMD64_IBSDCLINAD	 0xc0011038u
#define MSR_AMD64_IBSDCPHYSAD	 0xc0011039u
#define MSR_AMD64_IBSCTL	 0xc001103au
#define MSR_AMD64_IBSOPDATA4	 0xc001103du

#define OP_CTL_PERIOD_UNIT 16
#define OP_CTL_PERIOD(n)   ((uint64_t)(n) / OP_CTL_PERIOD_UNIT) /* below 2^20 */
#define IBS_OP_ENABLE	   BIT64(17)
#define IBS_OP_VAL	   BIT64(18)
#define IBS_OP_CNT_CTL	   BIT64(19)   /* and not cycles */
#define OP_CTL_SETTINGS	   BITS(26, 0) /* all but the running count */
#define OP_CTL_COUNT(n)	   ((uint64_t)(n) << 32)

#define OP_DATA_COMPLETION_TO_RETIRE(data) ((uint16_t)(data))
#define OP_DATA_TAG_TO_RETIRE(data)	   ((uint16_t)((data) >> 16))
#define OP_DATA_BRANCH			   BIT64(37)
#define OP_DATA_RIP_INVALID		   BIT64(38)

#define OP_DATA3_LOAD		     BIT64(0)
#define OP_DATA3_STORE		     BIT64(1)
#define OP_DATA3_MISS		     BIT64(7)
#define OP_DATA3_MISS_WAS_PENDING    BIT64(16) /* another access had already asked for the line */
#define OP_DATA3_LINEAR_VALID	     BIT64(17)
#define OP_DATA3_MISS_LATENCY(data3) ((uint16_t)((data3) >> 32))

static inline bool leaves_have_ibs(const struct pmu_leaves *leaves)
{
	return leaves->extended_features.ecx & EXTENDED_ECX_IBS;
}

#endif
