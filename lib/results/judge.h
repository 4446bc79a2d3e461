/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way from evidence to a verdict: whether to try a case again, what its status is, and
 * what the run's is. These functions only compute; the runner gathers what they ask for.
 */
#ifndef VPMU_JUDGE_H
#define VPMU_JUDGE_H

#include "results/result.h"

/* One try of a case. */

/* What the host's own use of the PMU left for a try. It comes from host perf, never from KVM. */
struct contention {
	bool is_unknown;     /* perf may not be asked */
	unsigned int held;   /* how many of the try's events get no hardware counter */
	bool differs_by_cpu; /* so a thread that moved may have counted for a part of the time */
	bool throttles_overflows; /* perf stops an event that overflows as often as the try's did */
};

/* @not_counting: how many of the guest's counters were seen to count nothing. */
bool contention_explains(enum symptom symptom, unsigned int not_counting,
			 const struct contention *contention);

/* All tries of a case. */

/*
 * How often something went wrong. The chances are guest instructions for an overcount, PMIs for a
 * late one, and otherwise tries or samples.
 */
struct rate {
	uint64_t failures, opportunities;
};

/* For one symptom. */
struct noise_evidence {
	struct rate own;     /* of this case, since its first such failure */
	struct rate pooled;  /* of the whole run so far, this case included */
	struct rate control; /* of host perf, with no vPMU */
};

enum weight {
	NOISE_EXPLAINS_IT,
	TOO_CLOSE_TO_TELL,
	NOISE_CANNOT_EXPLAIN_IT,
};

/* With @is_final nothing more can be measured, and the answer is one of the other two. */
enum weight weigh_noise(const struct noise_evidence *evidence, bool is_final);

enum try_outcome {
	TRY_PASSED, /* or it failed as a known issue says */
	TRY_FAILED,
	TRY_DISTURBED, /* the case has evidence that the host got in its way */
	TRY_IS_FINAL,  /* a crash, or a report in the kernel's log */
	TRY_GAVE_UP,   /* it was skipped, blocked or in error */
};

struct try_history {
	enum try_outcome latest;
	unsigned int passed, failed, disturbed;
	bool is_out_of_time;
	bool is_one_of_many; /* under --repeat, which gives a rate of its own */

	/* Of the failure that would stand, if there is one. */
	enum symptom symptom;
	bool has_failed_before; /* this check has already failed every try, here or in a sibling */
	bool needs_privileges;	/* what could excuse it is something that this user may not measure
				 */
	struct noise_evidence noise;
	unsigned int control_runs; /* for this case */
	bool can_measure_noise;	   /* the run's budget for that is not spent */
};

enum ruling {
	RULING_TRY_AGAIN,
	RULING_MEASURE_NOISE,
	RULING_LATEST_STANDS, /* and any earlier failure is discarded */
	RULING_FAILS,
	RULING_INTERMITTENT,
	RULING_CANNOT_TELL,
};

/* The tries for which the host's disturbance may be the excuse. */
#define MAX_DISTURBED_TRIES 8

enum ruling judge_tries(const struct try_history *history);

/* A finished case. */

/* Its status, from best to worst. Whatever picks the worst of several goes by this order. */
enum rank {
	RANK_ABSENT,
	RANK_SKIP,
	RANK_PASS,
	RANK_PASS_IN_DOUBT, /* a pass that is still in doubt */
	RANK_BLOCKED,
	RANK_KNOWN,
	RANK_ERROR,
	RANK_FLAKY,
	RANK_TIMEOUT,
	RANK_FAIL,
	NR_RANKS
};

/* @c may be NULL. */
enum rank case_rank(const struct case_result *c);
const char *rank_name(enum rank rank);

struct verdict_policy {
	bool strict;	  /* known and blocked cases are failures */
	bool bisect;	  /* speak "git bisect run" */
	bool require_pmu; /* a run that could test nothing is a failure */
	bool ctrl_c;	  /* the user interrupted the run */
};

/* A failure, a timeout, an intermittent failure, or what @policy makes a failure. */
bool case_is_failure(const struct case_result *c, const struct verdict_policy *policy);

/* A run. */

/* From best to worst. */
enum verdict {
	VERDICT_PASSED,
	VERDICT_UNTESTED,
	VERDICT_INCONCLUSIVE, /* the suite hit an error, lacked a privilege or was interrupted */
	VERDICT_FAILED,
};

/* Why the passes of @run, if it has any, do not make it a pass. NULL if they do. */
const char *why_untested(const struct run_result *run);
enum verdict run_verdict(const struct run_result *run, const struct verdict_policy *policy);
int run_exit_status(const struct run_result *run, const struct verdict_policy *policy);

const char *verdict_name(enum verdict verdict);
/* The exit status of a verdict outside a bisection. */
int verdict_exit_status(enum verdict verdict);
/* The exit status for a bad option, file or pattern. */
int usage_exit_status(const struct verdict_policy *policy);

#endif
