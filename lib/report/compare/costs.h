/* SPDX-License-Identifier: GPL-2.0-only */
/* Costs that grew from one result to another. */
#ifndef VPMU_COSTS_H
#define VPMU_COSTS_H

#include "results/result.h"

bool is_cost(const struct measurement *m);
int64_t cost_median(const struct measurement *m);

struct grown_cost {
	char *name;		     /* of the case */
	struct measurement old, new; /* only the second has its name and unit */
};

/*
 * Fills @cost if @new is a cost that has grown since @old_case had it.
 * scripts/vpmu_bisect/cost.py has the same rule.
 */
bool find_grown_cost(const struct case_result *old_case, const struct measurement *new,
		     struct grown_cost *cost);
/* In proportion. */
bool cost_grew_more(const struct grown_cost *a, const struct grown_cost *b);
/* "1747 -> 2013 instructions" */
char *describe_grown_cost(const struct grown_cost *cost);
void grown_cost_free(struct grown_cost *cost);

#endif
