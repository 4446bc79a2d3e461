/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_SYMPTOM_H
#define VPMU_SYMPTOM_H

#include <stdbool.h>

/* What is wrong in a failure. It decides which excuses the judge will consider. */
enum symptom {
	SYMPTOM_WRONG,	   /* a counter or its PMI did what no noise explains */
	SYMPTOM_INTERFACE, /* no hardware counter bears on it, as with a fault or CPUID */
	/* No count, PMI or status bit at all, as when host perf has no counter to give. */
	SYMPTOM_NOT_COUNTED,
	SYMPTOM_UNDERCOUNT, /* an exact count is too small, but the counter did run */

	/* The rest are also what a healthy CPU's noise looks like. */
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
