/* SPDX-License-Identifier: GPL-2.0-only */
/* The values that each of a case's measurements took under --repeat. */
#ifndef VPMU_SAMPLES_H
#define VPMU_SAMPLES_H

#include "results/result.h"
#include "util/names.h"

/* Starts as all zeros. */
struct samples {
	struct name_set names;
	struct series {
		int64_t *values;
		size_t count;
	} * series; /* one for each name */
};

void samples_add(struct samples *samples, const struct case_result *run);
/* Gives each measurement of @result, which was added, its spread. Frees @samples. */
void samples_summarize(struct samples *samples, struct case_result *result);

#endif
