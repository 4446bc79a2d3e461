// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides whether to try a case again, excuse its failure or report it, and gives a run its verdict
 * and exit status. A try is one execution of a case. Noise is what a healthy CPU gets wrong now and
 * then, such as an overcount or a late PMI. A control run measures it with host perf and no vPMU.
 */
#include "results/judge.h"

#include <math.h>

#include "util/exit_status.h"

/* Neither noise nor a race in KVM strikes this many times in a row. */
#define FAILURES_IN_A_ROW 8
/* A failure that noise cannot cause counts at once, and is tried again only to see if it varies. */
#define CERTAIN_FAILURES_IN_A_ROW 4
/* A case that both passed and failed is tried this often, so that its rate can be reported. */
#define TRIES_FOR_A_RATE 32
/* While it is unclear whether noise explains a failure, tries and control runs go on up to this. */
#define MAX_TRIES	      256
#define TRIES_PER_CONTROL_RUN 8

/* A case does other work than a control run, so it may meet this many times as much noise. */
#define NOISE_MARGIN 2
/*
 * Thresholds for the probability that noise alone gives so many failures. The first two are small
 * because one run may apply this test hundreds of times.
 */
#define TOO_UNLIKELY	    1e-6
#define TOO_UNLIKELY_AT_END 1e-4
#define LIKELY_ENOUGH	    0.05

bool contention_explains(enum symptom symptom, unsigned int not_counting,
			 const struct contention *contention)
{
	if (symptom != SYMPTOM_NOT_COUNTED && symptom != SYMPTOM_UNDERCOUNT)
		return false;
	if (contention->throttles_overflows)
		return true;
	/* An event with no counter loses all its count, unless its vCPU also ran on a freer CPU. */
	if (symptom == SYMPTOM_UNDERCOUNT && !contention->held_differs_by_cpu)
		return false;
	/* The host must hold at least as many counters as the guest saw stand still. */
	return contention->held && not_counting <= contention->held;
}

/*
 * If the cases and the control runs met the same noise, they would share the failures in proportion
 * to their opportunities to fail (instructions, PMIs or tries). Returns the probability that the
 * cases would then get at least as many as they did: the tail of a binomial distribution.
 */
static double chance_of(struct rate cases, struct rate control)
{
	double weighted = NOISE_MARGIN * (double)cases.opportunities, tail = 0;
	double share = weighted / (weighted + (double)control.opportunities);
	uint64_t total = cases.failures + control.failures;

	if (!cases.failures || !cases.opportunities || !control.opportunities)
		return 1;
	for (uint64_t i = cases.failures; i <= total; i++) {
		double here = (double)i, there = (double)(total - i);

		tail += exp(lgamma(here + there + 1) - lgamma(here + 1) - lgamma(there + 1) +
			    here * log(share) + there * log1p(-share));
	}
	return tail;
}

enum weight weigh_noise(const struct noise_evidence *evidence, bool is_final)
{
	/* Test both this case alone, and all cases of the run pooled together. */
	double chance = fmin(chance_of(evidence->own, evidence->control),
			     chance_of(evidence->pooled, evidence->control));

	if (chance < (is_final ? TOO_UNLIKELY_AT_END : TOO_UNLIKELY))
		return NOISE_CANNOT_EXPLAIN_IT;
	if (is_final || (chance >= LIKELY_ENOUGH && evidence->control.failures))
		return NOISE_EXPLAINS_IT;
	return TOO_CLOSE_TO_TELL;
}

static bool may_try_up_to(const struct try_history *h, unsigned int tries)
{
	return h->passed + h->failed < tries && !h->is_out_of_time &&
	       h->latest != TRY_SKIPPED_BLOCKED_OR_ERROR;
}

/* Judges a case that has failed and never passed. */
static enum ruling judge_steady_failure(const struct try_history *h)
{
	bool may_be_noise = symptom_may_be_noise(h->symptom);

	if (h->latest == TRY_SKIPPED_BLOCKED_OR_ERROR && may_be_noise)
		return RULING_LATEST_STANDS;
	/* Under --repeat (is_repeated), the other runs show whether a certain failure varies. */
	if (!h->failure_is_confirmed && (may_be_noise || !h->is_repeated) &&
	    may_try_up_to(h, may_be_noise ? FAILURES_IN_A_ROW : CERTAIN_FAILURES_IN_A_ROW))
		return RULING_TRY_AGAIN;
	return RULING_FAILS;
}

static enum ruling judge_possible_noise(const struct try_history *h)
{
	bool may_go_on = may_try_up_to(h, MAX_TRIES);
	enum weight weight;

	if (!h->noise.control.opportunities)
		return h->can_measure_noise ? RULING_MEASURE_NOISE : RULING_CANNOT_TELL;
	weight = weigh_noise(&h->noise, !may_go_on);
	/* The latest try is the one that is reported, so go on until a try passes. */
	if (weight == NOISE_EXPLAINS_IT && h->latest == TRY_FAILED)
		return RULING_TRY_AGAIN;
	if (weight != TOO_CLOSE_TO_TELL && !may_try_up_to(h, TRIES_FOR_A_RATE))
		return weight == NOISE_EXPLAINS_IT ? RULING_LATEST_STANDS : RULING_INTERMITTENT;
	if (weight == TOO_CLOSE_TO_TELL && h->can_measure_noise &&
	    h->control_runs * TRIES_PER_CONTROL_RUN < h->passed + h->failed)
		return RULING_MEASURE_NOISE;
	return RULING_TRY_AGAIN;
}

enum ruling judge_tries(const struct try_history *h)
{
	if (h->latest == TRY_DISTURBED)
		return RULING_TRY_AGAIN;
	if (h->latest == TRY_IS_FINAL || !h->failed)
		return RULING_LATEST_STANDS;
	if (h->needs_privileges)
		return RULING_CANNOT_TELL;
	if (!h->passed)
		return judge_steady_failure(h);
	/* The case has both passed and failed. */
	if (symptom_may_be_noise(h->symptom))
		return judge_possible_noise(h);
	if (may_try_up_to(h, TRIES_FOR_A_RATE))
		return RULING_TRY_AGAIN;
	/* The case fails whatever a control run shows, but one helps to say whose fault that is. */
	if (h->symptom != SYMPTOM_INTERFACE && !h->noise.control.opportunities &&
	    h->can_measure_noise)
		return RULING_MEASURE_NOISE;
	return RULING_INTERMITTENT;
}

enum rank case_rank(const struct case_result *c)
{
	static const enum rank ranks[NR_STATUSES] = {
		[STATUS_PASS] = RANK_PASS,	 [STATUS_FAIL] = RANK_FAIL,
		[STATUS_SKIP] = RANK_SKIP,	 [STATUS_KNOWN] = RANK_KNOWN,
		[STATUS_BLOCKED] = RANK_BLOCKED, [STATUS_ERROR] = RANK_ERROR,
		[STATUS_TIMEOUT] = RANK_TIMEOUT,
	};

	if (!c)
		return RANK_ABSENT;
	if (case_is_flaky(c) && (c->status == STATUS_PASS || c->status == STATUS_FAIL))
		return RANK_FLAKY;
	/* ->doubt says that the host disturbed every try, so the pass may hide a small error. */
	return c->status == STATUS_PASS && c->doubt ? RANK_PASS_IN_DOUBT : ranks[c->status];
}

const char *rank_name(enum rank rank)
{
	static const char *const names[NR_RANKS] = {
		[RANK_ABSENT] = "absent",   [RANK_SKIP] = "skip",
		[RANK_PASS] = "pass",	    [RANK_PASS_IN_DOUBT] = "doubt",
		[RANK_BLOCKED] = "blocked", [RANK_KNOWN] = "known",
		[RANK_ERROR] = "error",	    [RANK_FLAKY] = "flaky",
		[RANK_TIMEOUT] = "timeout", [RANK_FAIL] = "fail",
	};

	return names[rank];
}

bool case_is_failure(const struct case_result *c, const struct verdict_policy *policy)
{
	enum rank rank = case_rank(c);

	return rank > RANK_ERROR || case_is_flaky(c) ||
	       (policy->strict && (rank == RANK_KNOWN || rank == RANK_BLOCKED));
}

const char *why_untested(const struct run_result *run)
{
	/* Whether any case verified counts, the interface, or only that a guest lacks a feature. */
	bool checked[NR_CHECKED] = { 0 }, blocked = false, skipped = false;
	/*
	 * If cases of one named event (->event) were blocked, only such a case verifies counting.
	 */
	bool event_was_blocked = false, event_was_counted = false;

	for (const struct case_result *c = run->cases; c < run->cases + run->nr_cases; c++) {
		/* Blocked means that the host held the counters. A run that passed had them. */
		bool is_blocked = c->status == STATUS_BLOCKED && !c->passes;

		blocked |= is_blocked;
		skipped |= c->status == STATUS_SKIP;
		event_was_blocked |= is_blocked && c->event;
		if (is_blocked || c->status == STATUS_SKIP)
			continue;
		/* A known bug shows that the case tested something, but it verifies no count. */
		checked[c->status == STATUS_KNOWN ? CHECKED_INTERFACE : c->checked] = true;
		event_was_counted |= c->event && c->status != STATUS_KNOWN;
	}
	if (!checked[CHECKED_COUNTS] && !checked[CHECKED_INTERFACE] &&
	    !checked[CHECKED_ONLY_ABSENCE])
		return "every case was skipped or blocked";
	if (blocked && (!checked[CHECKED_COUNTS] || (event_was_blocked && !event_was_counted)))
		return "no count was verified, since the host's own events hold the counters";
	if (skipped && !checked[CHECKED_COUNTS] && !checked[CHECKED_INTERFACE])
		return "every case that would have used the feature in a guest was skipped";
	return NULL;
}

enum verdict run_verdict(const struct run_result *run, const struct verdict_policy *policy)
{
	struct status_counts counts = run_result_count(run);

	if (run->absent) /* a host of a fleet gave no result at all */
		return VERDICT_FAILED;
	for (size_t i = 0; i < run->nr_cases; i++)
		if (case_is_failure(&run->cases[i], policy))
			return VERDICT_FAILED;
	if (counts.of[STATUS_ERROR] || !run->complete)
		return VERDICT_INCONCLUSIVE;
	if (run->untestable || why_untested(run))
		return policy->require_pmu ? VERDICT_FAILED : VERDICT_UNTESTED;
	return VERDICT_PASSED;
}

static const struct {
	const char *name;
	int exit_status;
} verdicts[] = {
	[VERDICT_PASSED] = { "PASS", EXIT_PASSED },
	[VERDICT_UNTESTED] = { "NOT TESTED", EXIT_UNTESTABLE },
	[VERDICT_INCONCLUSIVE] = { "INCONCLUSIVE", EXIT_SUITE_ERROR },
	[VERDICT_FAILED] = { "FAIL", EXIT_FAILED },
};

const char *verdict_name(enum verdict verdict)
{
	return verdicts[verdict].name;
}

int verdict_exit_status(enum verdict verdict)
{
	return verdicts[verdict].exit_status;
}

int run_exit_status(const struct run_result *run, const struct verdict_policy *policy)
{
	bool blocked = run_result_count(run).of[STATUS_BLOCKED];
	struct verdict_policy applied = *policy;
	enum verdict verdict;

	/* The host took the counters, so their lack does not prove this commit bad. */
	if (policy->bisect && blocked)
		applied.require_pmu = false;
	verdict = run_verdict(run, &applied);
	if (!policy->bisect || verdict == VERDICT_FAILED)
		return verdict_exit_status(verdict);
	if (verdict == VERDICT_INCONCLUSIVE && policy->ctrl_c)
		return EXIT_BISECT_INTERRUPTED;
	/* A blocked case might have been the one to fail, so this commit is not proved good. */
	return verdict != VERDICT_PASSED || blocked ? EXIT_BISECT_SKIP : EXIT_PASSED;
}

int usage_exit_status(const struct verdict_policy *policy)
{
	return policy->bisect ? EXIT_BISECT_ABORT : EXIT_USAGE;
}
