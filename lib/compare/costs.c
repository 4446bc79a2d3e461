// SPDX-License-Identifier: GPL-2.0-only
#include "compare/costs.h"

#include <string.h>

#include "util/array.h"

#define COST_PREFIX "cost."
/* One run's samples share its caches and its clock rate, so their range is not all the noise. */
#define LEAST_GROWTH 1.1

int64_t cost_median(const struct measurement *m)
{
	return m->samples ? m->median : m->value;
}

static bool grew(const struct measurement *old, const struct measurement *new)
{
	int64_t most = old->samples ? old->greatest : old->value;
	int64_t least = new->samples ? new->least : new->value;

	return least > most && (double)cost_median(new) > (double)cost_median(old) * LEAST_GROWTH;
}

static bool is_same_cost(const struct measurement *a, const struct measurement *b)
{
	return !strncmp(a->name, COST_PREFIX, strlen(COST_PREFIX)) && !strcmp(a->name, b->name) &&
	       !strcmp(a->unit ?: "", b->unit ?: "");
}

void add_grown_costs(struct grown_costs *costs, const struct case_result *old,
		     const struct case_result *new)
{
	for (size_t i = 0; i < new->nr_measurements; i++) {
		for (size_t j = 0; j < old->nr_measurements; j++) {
			struct grown_cost cost = { new->name, &old->measurements[j],
						   &new->measurements[i] };

			if (!is_same_cost(cost.old, cost.new) || !grew(cost.old, cost.new))
				continue;
			costs->items = grow_array(costs->items, costs->count, sizeof(cost));
			costs->items[costs->count++] = cost;
		}
	}
}
