/* SPDX-License-Identifier: GPL-2.0-only */
/* One try of one case, in the test's own process, and the evidence that bears on it. */
#ifndef VPMU_TRY_H
#define VPMU_TRY_H

#include "runner/tries.h"

struct case_try {
	struct case_result result; /* for the caller to free */
	bool ran;		   /* the host has what the case needs */
	uint64_t opportunities[NR_SYMPTOMS];
	bool has_repeated;
	bool can_split_runs; /* it changes no step after it has queued later ones */
	struct lack lack;    /* of what would tell whether its failure is KVM's */
};

/* @split_runs resolves a doubt: see guest_run_to_locate_exits(). */
struct case_try try_case(const struct host *host, const struct planned_case *c,
			 const struct case_options *options, bool split_runs);

/* Whether the counter of @c fails to count a plain loop, or to interrupt. It is tried only once. */
bool counter_is_broken(const struct host *host, const struct planned_case *c,
		       const struct case_options *options);

/* Adds a control run for @symptom to the run's evidence, or says there why there can be none. */
void measure_noise(const struct host *host, const struct case_options *options,
		   enum symptom symptom);

#endif
