/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What all the cases of a run share, to tell KVM's failures from the host's noise: how often each
 * symptom has come, and a watch on the kernel's log. It is in memory that all processes share.
 *
 * A control run counts a guest with host perf in place of the vPMU, so it shows only the noise.
 */
#ifndef VPMU_RUN_EVIDENCE_H
#define VPMU_RUN_EVIDENCE_H

#include "host/kernel_log.h"
#include "results/judge.h"

/* Why the suite cannot measure something that a verdict needs. ->cause is empty if it can. */
struct missing_evidence {
	char cause[TEXT_SIZE];
	const char *remedy; /* what the user can do; a string literal */
};

struct run_evidence {
	/*
	 * Failures per guest instruction, PMI or try, as suits each symptom. ->in_cases leaves out
	 * any case that failed every try, since that is not noise.
	 */
	struct rate in_cases[NR_SYMPTOMS], in_control[NR_SYMPTOMS];
	unsigned int control_runs[NR_SYMPTOMS];
	struct missing_evidence no_control; /* why no control run can be made */
	bool control_is_assumed;	    /* ->in_control has fixed rates, not measured ones */

	unsigned long host_nmis; /* the host's total at the latest look, for the mediated vPMU */
	struct kernel_watch kernel;
};

/* Other processes may add to @sum at the same time. */
static inline void rate_add(struct rate *sum, struct rate more)
{
	__atomic_fetch_add(&sum->opportunities, more.opportunities, __ATOMIC_RELAXED);
	__atomic_fetch_add(&sum->failures, more.failures, __ATOMIC_RELAXED);
}

/* Returns zeroed memory that child processes will share. The caller unmaps it. */
void *shared_alloc(size_t size);
struct run_evidence *run_evidence_new(void);
void run_evidence_free(struct run_evidence *evidence);

/*
 * If KVM or perf has logged a warning or an oops since the last call, makes that the failure of
 * @result. @when is for the message: "while the case runs".
 */
void take_kernel_report(struct run_evidence *evidence, struct case_result *result,
			const char *when);

#endif
