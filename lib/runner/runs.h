/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums up many runs of one case, as under --repeat, as one result. It uses bounded memory. */
#ifndef VPMU_RUNS_H
#define VPMU_RUNS_H

#include "results/judge.h"
#include "util/names.h"

/* Starts as all zeros. */
struct runs {
	bool seeds_differ; /* the runs then measure different things, so no median is kept */
	struct case_result worst;
	enum rank worst_rank;
	struct case_result totals;    /* uses only runs, passes, tries, seconds and discarded */
	struct name_set names;	      /* of the measurements */
	struct histogram *histograms; /* one for each name */
};

/* Whether @run is worse than all so far. @is_known says that it is a known bug's failure. */
bool runs_would_worsen(const struct runs *runs, const struct case_result *run, bool is_known);
/* Takes ownership of the strings in @run. */
void runs_add(struct runs *runs, struct case_result *run, bool is_known);
/* Returns the first of the worst runs, with the totals of all. Frees the rest of @runs. */
struct case_result runs_sum_up(struct runs *runs);

#endif
