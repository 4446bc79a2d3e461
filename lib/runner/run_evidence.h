/* SPDX-License-Identifier: GPL-2.0-only */
/* The evidence that all the cases of a run have in common. Their processes share its memory. */
#ifndef VPMU_RUN_EVIDENCE_H
#define VPMU_RUN_EVIDENCE_H

#include "host/kernel_log.h"
#include "results/judge.h"
#include "runner/control_run.h"

struct run_evidence {
	/* By symptom. in_cases leaves out any case that failed every try, which is not noise. */
	struct rate in_cases[NR_SYMPTOMS], in_control[NR_SYMPTOMS];
	unsigned int control_runs[NR_SYMPTOMS];
	struct lack no_control;	 /* why no control run can be made */
	bool control_is_assumed; /* in_control is a fixed budget, for cases that use no guest */

	unsigned long host_nmis; /* at the last look; kept only for the mediated vPMU */
	struct kernel_watch kernel;
};

/* Starts the watch on the kernel. */
struct run_evidence *run_evidence_new(void);
void run_evidence_free(struct run_evidence *evidence);
/* For where the cases themselves use host perf, so that there is nothing to compare them with. */
void run_evidence_assume_control(struct run_evidence *evidence);

/* Several processes may do this at once. */
void rate_add(struct rate *sum, struct rate more);

/* Makes what the kernel has reported since the last call the failure of @result. */
void take_kernel_report(struct run_evidence *evidence, struct case_result *result,
			const char *when);

#endif
