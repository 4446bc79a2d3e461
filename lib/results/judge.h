/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rules that turn evidence into a verdict: whether to try a case again, how bad its outcome is,
 * and whether the run passed. A try is one execution of a case. These functions only compute, and
 * the runner gathers the evidence that they ask for.
 */
#ifndef VPMU_JUDGE_H
#define VPMU_JUDGE_H

#include "results/result.h"

/* How the host's perf events hindered a try. Only perf is asked, since KVM is under test. */
struct contention {
	bool is_unknown;	  /* this user may not use perf */
	unsigned int held;	  /* how many of the try's events the host left with no counter */
	bool held_differs_by_cpu; /* ->held differs among the host CPUs that the vCPUs ran on */
	bool throttles_overflows; /* perf stops an event that overflows as often as the try's did */
};

/* @not_counting is how many of the guest's counters were seen to count nothing. */
bool contention_explains(enum symptom symptom, unsigned int not_counting,
			 const struct contention *contention);

/*
 * How often a symptom occurred. The opportunities are guest instructions for an overcount, PMIs for
 * a late PMI, and otherwise tries or samples.
 */
struct rate {
	uint64_t failures, opportunities;
};

/* Noise is what a healthy CPU gets wrong now and then. These are the rates of one such symptom. */
struct noise_evidence {
	struct rate own;     /* in this case, since its first failure with that symptom */
	struct rate pooled;  /* in all cases so far, this one included */
	struct rate control; /* in control runs, where host perf counts a guest that uses no vPMU */
};

enum weight {
	NOISE_EXPLAINS_IT,
	TOO_CLOSE_TO_TELL,
	NOISE_CANNOT_EXPLAIN_IT,
};

/* @is_final says that nothing more can be measured, and rules out TOO_CLOSE_TO_TELL. */
enum weight weigh_noise(const struct noise_evidence *evidence, bool is_final);

enum try_outcome {
	TRY_PASSED, /* or it failed in the way that a list of known issues describes */
	TRY_FAILED,
	TRY_DISTURBED, /* the case saw a host interrupt or context switch that spoils its result */
	TRY_IS_FINAL,  /* it crashed, or the kernel logged a warning or an oops */
	TRY_SKIPPED_BLOCKED_OR_ERROR, /* it was skipped, got no hardware counter, or hit an error */
};

/* After this many disturbed tries, the runner takes a try's result as it is. */
#define MAX_DISTURBED_TRIES 8

struct try_history {
	enum try_outcome latest;
	unsigned int passed, failed, disturbed;
	bool is_out_of_time;
	bool is_repeated; /* --repeat or --duration runs the case again, and so gives a rate */

	/* The rest is about the failure that would be reported, if a try has failed. */
	enum symptom symptom;
	bool failure_is_confirmed; /* the same check has failed every try of some case of this test
				    */
	bool needs_privileges;	   /* this user may not measure what could excuse the failure */
	struct noise_evidence noise;
	unsigned int control_runs; /* how many were made for this case */
	bool can_measure_noise;	   /* another control run is possible and within the run's budget */
};

enum ruling {
	RULING_TRY_AGAIN,
	RULING_MEASURE_NOISE, /* make a control run, and ask again */
	RULING_LATEST_STANDS, /* report the latest try, and excuse any earlier failure */
	RULING_FAILS,
	RULING_INTERMITTENT, /* it fails, though some tries passed */
	RULING_CANNOT_TELL,  /* the host might be the cause, but that cannot be measured */
};

enum ruling judge_tries(const struct try_history *h);

/*
 * How bad a finished case is, from best to worst. Unlike enum status, a rank is ordered and is not
 * saved. It is derived from the status, and adds "absent", "doubt" and "flaky".
 */
enum rank {
	RANK_ABSENT, /* the result does not have the case */
	RANK_SKIP,
	RANK_PASS,
	RANK_PASS_IN_DOUBT, /* the host disturbed every try, so the pass may hide a small error */
	RANK_BLOCKED,	    /* the host's own perf events held the hardware counters */
	RANK_KNOWN,	    /* it failed in the way that a list of known issues describes */
	RANK_ERROR,
	RANK_FLAKY, /* it passed in some runs and failed in others */
	RANK_TIMEOUT,
	RANK_FAIL,
	NR_RANKS
};

/* Returns RANK_ABSENT if @c is NULL. */
enum rank case_rank(const struct case_result *c);
const char *rank_name(enum rank rank);

struct verdict_policy {
	bool strict;	  /* known and blocked cases are failures */
	bool bisect;	  /* use the exit statuses of "git bisect run" */
	bool require_pmu; /* a run that could test nothing is a failure */
	bool ctrl_c;	  /* the user interrupted the run */
};

/* Returns whether @c failed, timed out or was flaky, or is a failure only under @policy. */
bool case_is_failure(const struct case_result *c, const struct verdict_policy *policy);

/* The verdict on a whole run, from best to worst. */
enum verdict {
	VERDICT_PASSED,
	VERDICT_UNTESTED,
	VERDICT_INCONCLUSIVE, /* the suite hit an error, lacked a privilege or was interrupted */
	VERDICT_FAILED,
};

/* Returns why @run verified too little to count as a pass, or NULL if it verified enough. */
const char *why_untested(const struct run_result *run);
enum verdict run_verdict(const struct run_result *run, const struct verdict_policy *policy);
int run_exit_status(const struct run_result *run, const struct verdict_policy *policy);

const char *verdict_name(enum verdict verdict);
/* The exit status of a verdict outside a bisection. */
int verdict_exit_status(enum verdict verdict);
/* The exit status for a bad option, file or pattern. */
int usage_exit_status(const struct verdict_policy *policy);

#endif
