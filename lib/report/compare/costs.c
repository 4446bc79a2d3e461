// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/costs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "vpmu/util.h"

#define COST_PREFIX "cost."
/* One run's samples share its caches and its clock rate, so their range is not all the noise. */
#define LEAST_GROWTH 1.1

bool is_cost(const struct measurement *m)
{
	return !strncmp(m->name, COST_PREFIX, strlen(COST_PREFIX));
}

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

bool find_grown_cost(const struct case_result *old_case, const struct measurement *new,
		     struct grown_cost *cost)
{
	for (size_t i = 0; is_cost(new) && i < old_case->nr_measurements; i++) {
		const struct measurement *old = &old_case->measurements[i];

		if (strcmp(old->name, new->name) != 0 ||
		    strcmp(old->unit ?: "", new->unit ?: "") != 0 || !grew(old, new))
			continue;
		*cost = (struct grown_cost){ xstrdup(old_case->name), *old, *new };
		cost->old.name = cost->old.unit = NULL;
		cost->new.name = xstrdup(new->name);
		cost->new.unit = xstrdup(new->unit);
		return true;
	}
	return false;
}

bool cost_grew_more(const struct grown_cost *a, const struct grown_cost *b)
{
	return (double)cost_median(&a->new) * (double)cost_median(&b->old) >
	       (double)cost_median(&b->new) * (double)cost_median(&a->old);
}

static const char *describe_cost(char *text, const struct measurement *m)
{
	if (!m->samples || m->least == m->greatest)
		return format_text(text, "%" PRId64, cost_median(m));
	return format_text(text, "%" PRId64 " (%" PRId64 " to %" PRId64 ")", m->median, m->least,
			   m->greatest);
}

char *describe_grown_cost(const struct grown_cost *cost)
{
	char old[TEXT_SIZE], new[TEXT_SIZE];

	return xasprintf("%s -> %s %s", describe_cost(old, &cost->old),
			 describe_cost(new, &cost->new), cost->new.unit ?: "");
}

void grown_cost_free(struct grown_cost *cost)
{
	free(cost->name);
	free(cost->new.name);
	free(cost->new.unit);
}
