/* SPDX-License-Identifier: GPL-2.0-only */
/* Costs that grew from one result to another. */
#ifndef VPMU_COSTS_H
#define VPMU_COSTS_H

#include "results/result.h"

/* Points into both results. */
struct grown_cost {
	const char *name; /* of the case */
	const struct measurement *old, *new;
};

struct grown_costs {
	struct grown_cost *items;
	size_t count;
};

/* For one case in two results. scripts/vpmu_bisect/cost.py has the same rule. */
void add_grown_costs(struct grown_costs *costs, const struct case_result *old,
		     const struct case_result *new);

int64_t cost_median(const struct measurement *m);

#endif
