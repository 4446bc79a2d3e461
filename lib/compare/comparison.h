/* SPDX-License-Identifier: GPL-2.0-only */
/* What changed from one result to another. */
#ifndef VPMU_COMPARISON_H
#define VPMU_COMPARISON_H

#include <stdio.h>

#include "compare/costs.h"
#include "compare/host_diff.h"
#include "results/result.h"

/* In the order of the output. */
enum change_kind {
	CHANGE_REGRESSED,
	CHANGE_FIXED,
	CHANGE_PASS_BECAME_SKIP,
	CHANGE_NO_LONGER_TESTED, /* any other way to go from a verdict on KVM to none */
	CHANGE_MISSING,
	CHANGE_NEW,
	CHANGE_FLAKY,
	CHANGE_OTHER,
	NR_CHANGE_KINDS
};

struct change {
	const char *name;
	const struct case_result *old, *new; /* one may be NULL */
};

/* Points into both results. */
struct comparison {
	const struct run_result *old, *new;
	struct host_diff hosts, guest_losses;
	struct change_list {
		struct change *items;
		size_t count;
	} changes[NR_CHANGE_KINDS];
	struct grown_costs costs;
	size_t nr_unchanged, nr_still_failing; /* the first includes the second */
	size_t nr_regressions, nr_lost;	       /* either makes the comparison fail */
};

struct comparison compare_results(const struct run_result *old, const struct run_result *new);
void comparison_free(struct comparison *comparison);

void comparison_print_text(const struct comparison *comparison, bool verbose, FILE *out);
void comparison_print_json(const struct comparison *comparison, FILE *out);

#endif
