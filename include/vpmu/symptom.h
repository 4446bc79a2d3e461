/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of failure. A failure's kind decides whether the host's noise or load can excuse it. */
#ifndef VPMU_SYMPTOM_H
#define VPMU_SYMPTOM_H

#include <stdbool.h>

enum symptom {
	SYMPTOM_WRONG,	   /* a counter or its PMI did what no noise explains */
	SYMPTOM_INTERFACE, /* no hardware counter is involved, as with a wrong #GP or CPUID */
	/* No count, PMI or status bit at all, as when host perf has no counter to give. */
	SYMPTOM_NOT_COUNTED,
	SYMPTOM_UNDERCOUNT, /* an exact count is too small, but the counter did run */

	/* A healthy CPU also shows the rest at times, through SMIs, errata or skid: its noise. */
	SYMPTOM_OVERCOUNT, /* an exact count is too large, or an overflow came early */
	SYMPTOM_LATE_PMI,
	SYMPTOM_OUTLIER, /* a quantity that varies by nature, such as cycles, is out of bounds */
	NR_SYMPTOMS
};

static inline bool symptom_may_be_noise(enum symptom symptom)
{
	return symptom >= SYMPTOM_OVERCOUNT;
}

#endif
