// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the tries and the control runs that the judge asks for. */
#include "runner/tries.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "case/script.h"
#include "case/trace.h"
#include "case/try_state.h"
#include "runner/runs.h"
#include "runner/try.h"

/* For each symptom, in the whole run. */
#define MAX_CONTROL_RUNS 32

#define NOISE_REASON "the noise that this host shows with no vPMU explains it"

/* One case, and its tries so far. */
struct tries {
	const struct host *host;
	const struct planned_case *c;
	const struct case_options *options;
	struct pulse *pulse;

	struct try_history history;
	struct case_try latest;
	struct case_try suspect;	      /* the failure that would stand */
	struct case_result disturbed, failed; /* only their discarded failures */
	unsigned int count;
	bool cannot_split_runs;
	struct rate rates[NR_SYMPTOMS];
	double started;
};

/* The latest failure in this process to have lasted through all its tries. */
static struct {
	const struct test *test;
	char check[CHECK_ID_SIZE];
} repeated;

static bool is_known(const struct planned_case *c, const struct case_result *result,
		     const struct case_options *options)
{
	struct case_result named = *result;
	bool known;

	if (!options->is_known || result->status != STATUS_FAIL)
		return false;
	named.name = planned_case_name(c);
	known = options->is_known(&named, options->is_known_context);
	free(named.name);
	return known;
}

bool fails_fast(const struct planned_case *c, const struct case_result *result,
		const struct case_options *options)
{
	return options->fail_fast && result->status == STATUS_FAIL &&
	       (options->known_is_failure || !is_known(c, result, options));
}

/* A known bug's failure, such as a missing PMI, is often also that of a PMU which is dead. */
static bool is_excused_as_known(const struct tries *tries, struct case_result *result)
{
	if (!is_known(tries->c, result, tries->options))
		return false;
	if (result->blame_inputs.symptom == SYMPTOM_INTERFACE || result->kernel_log ||
	    !counter_is_broken(tries->host, tries->c, tries->options))
		return true;
	result->blame_inputs.pmu_is_broken = true;
	free(result->note);
	result->note = xstrdup(
		"a known issue describes this failure, but here even a plain overflow gives no PMI");
	return false;
}

static enum try_outcome outcome_of(struct tries *tries)
{
	struct case_result *result = &tries->latest.result;

	if (result->crashed || result->kernel_log)
		return TRY_IS_FINAL;
	if (result->status != STATUS_PASS && result->status != STATUS_FAIL)
		return TRY_GAVE_UP;
	/* A pass in doubt is good enough to show that an earlier failure does not always come. */
	if (result->doubt && tries->history.disturbed + 1 < MAX_DISTURBED_TRIES &&
	    !(result->status == STATUS_PASS && tries->history.failed))
		return TRY_DISTURBED;
	return result->status == STATUS_PASS || is_excused_as_known(tries, result) ? TRY_PASSED :
										     TRY_FAILED;
}

/* One that noise cannot cause outranks any that it can. */
static void consider_as_suspect(struct tries *tries)
{
	const struct case_result *result = &tries->latest.result;
	struct try_history *history = &tries->history;
	enum symptom symptom = result->blame_inputs.symptom;

	if (history->failed > 1 && symptom != history->symptom &&
	    (symptom_may_be_noise(symptom) || !symptom_may_be_noise(history->symptom)))
		return;
	if (history->failed > 1 && symptom == history->symptom)
		history->noise.own.failures++;
	else
		history->noise.own = (struct rate){ 0 };
	case_result_free(&tries->suspect.result);
	tries->suspect = tries->latest;
	tries->suspect.result = case_result_copy(result);
	history->symptom = symptom;
	history->needs_privileges = *tries->latest.lack.cause;
	history->has_failed_before =
		tries->latest.has_repeated ||
		(repeated.test == tries->c->test && !strcmp(repeated.check, result->check));
}

static void try_again(struct tries *tries)
{
	const struct case_options *options = tries->options;
	struct try_history *history = &tries->history;
	struct case_result *result = &tries->latest.result;
	/* One quiet try is the simpler way out of a doubt, and keeps the case as it was written. */
	bool split_runs = history->disturbed > 1 && history->disturbed + 1 < MAX_DISTURBED_TRIES &&
			  history->latest == TRY_DISTURBED && result->status == STATUS_PASS &&
			  !tries->cannot_split_runs;

	case_result_free(result);
	tries->latest = try_case(tries->host, tries->c, options, split_runs);
	tries->count += tries->latest.ran;
	tries->cannot_split_runs |= !tries->latest.can_split_runs;
	if (options->tracing == TRACE_EVERY_CASE ||
	    (result->status != STATUS_PASS && result->status != STATUS_SKIP))
		result->trace = xstrdup(trace_text());
	if (tries->latest.ran)
		take_kernel_report(options->evidence, result, "while the case runs");
	case_move_discarded(&tries->disturbed, result);

	history->latest = outcome_of(tries);
	history->passed += history->latest == TRY_PASSED;
	history->failed += history->latest == TRY_FAILED;
	history->disturbed += history->latest == TRY_DISTURBED;
	history->noise.own.opportunities += tries->latest.opportunities[history->symptom];
	for (enum symptom symptom = 0; symptom < NR_SYMPTOMS; symptom++)
		tries->rates[symptom].opportunities += tries->latest.opportunities[symptom];
	if (history->latest == TRY_DISTURBED && result->check)
		case_discard(&tries->disturbed, result, result->doubt);
	if (history->latest == TRY_FAILED) {
		tries->rates[result->blame_inputs.symptom].failures++;
		case_discard(&tries->failed, result, NOISE_REASON);
		consider_as_suspect(tries);
	}
}

static enum ruling ask_judge(struct tries *tries)
{
	const struct run_evidence *evidence = tries->options->evidence;
	struct try_history *history = &tries->history;
	enum symptom symptom = history->symptom;

	if (history->failed) {
		history->noise.pooled = evidence->in_cases[symptom];
		rate_add(&history->noise.pooled, tries->rates[symptom]);
		history->noise.control = evidence->in_control[symptom];
		history->can_measure_noise = !*evidence->no_control.cause &&
					     !evidence->control_is_assumed &&
					     evidence->control_runs[symptom] < MAX_CONTROL_RUNS;
		history->is_out_of_time =
			monotonic_seconds() - tries->started > tries->options->timeout;
	}
	return judge_tries(history);
}

static char *describe_control(const struct run_evidence *evidence, enum symptom symptom)
{
	static const struct {
		const char *what, *opportunities;
	} words[NR_SYMPTOMS] = {
		[SYMPTOM_OVERCOUNT] = { "counted too much", "instructions" },
		[SYMPTOM_LATE_PMI] = { "got a PMI late", "overflows" },
		[SYMPTOM_OUTLIER] = { "saw a loop's cycles stray", "loops" },
	};
	const struct rate *control = &evidence->in_control[symptom];
	const struct rate *cases = &evidence->in_cases[symptom];

	if (symptom == SYMPTOM_INTERFACE)
		return xstrdup("no hardware counter bears on it, so no noise does");
	if (!control->opportunities)
		return xasprintf("no noise looks like this; there was no control run%s%s",
				 *evidence->no_control.cause ? ": " : "",
				 evidence->no_control.cause);
	if (!symptom_may_be_noise(symptom))
		return xasprintf("with no vPMU, host perf lost a count or a PMI %" PRIu64
				 " times in %" PRIu64 " loops",
				 control->failures, control->opportunities);
	return xasprintf("%s %s %" PRIu64 " times in %" PRIu64 " %s; the run's cases, %" PRIu64
			 " times in %" PRIu64,
			 evidence->control_is_assumed ? "a CPU is allowed to have" :
							"with no vPMU, host perf",
			 words[symptom].what, control->failures, control->opportunities,
			 words[symptom].opportunities, cases->failures, cases->opportunities);
}

static struct case_result take_result(struct case_try *try)
{
	struct case_result result = try->result;

	try->result = (struct case_result){ 0 };
	return result;
}

static struct case_result apply_ruling(struct tries *tries, enum ruling ruling)
{
	struct run_evidence *evidence = tries->options->evidence;
	const struct try_history *history = &tries->history;
	struct case_result result =
		take_result(ruling == RULING_LATEST_STANDS ? &tries->latest : &tries->suspect);

	/* A failure that comes every time says nothing about how often noise does. */
	for (enum symptom symptom = 0; history->passed && symptom < NR_SYMPTOMS; symptom++)
		rate_add(&evidence->in_cases[symptom], tries->rates[symptom]);
	if (ruling == RULING_LATEST_STANDS)
		case_move_discarded(&result, &tries->failed);
	if (ruling == RULING_FAILS) {
		repeated.test = tries->c->test;
		*stpncpy(repeated.check, result.check, sizeof(repeated.check) - 1) = '\0';
	}
	if (ruling == RULING_CANNOT_TELL) {
		result.status = STATUS_ERROR;
		result.advice = xstrdup(tries->suspect.lack.remedy ?: evidence->no_control.remedy);
		result.reason =
			*tries->suspect.lack.cause ?
				xstrdup(tries->suspect.lack.cause) :
				xasprintf(
					"it failed %u of %u tries, and only a control run can tell that from noise, but %s",
					history->failed, history->failed + history->passed,
					evidence->no_control.cause);
	}
	if (ruling == RULING_INTERMITTENT) {
		result.runs = history->passed + history->failed;
		result.passes = history->passed;
		result.noise = describe_control(evidence, history->symptom);
		result.blame_inputs.control_failed_too =
			!symptom_may_be_noise(history->symptom) && history->noise.control.failures;
	}
	return result;
}

static struct case_result try_until_judged(struct tries tries)
{
	enum ruling ruling = RULING_TRY_AGAIN;
	struct case_result result;

	tries.started = monotonic_seconds();
	tries.history.is_one_of_many = tries.options->repeat > 1 || tries.options->is_soak;
	while (ruling == RULING_TRY_AGAIN || ruling == RULING_MEASURE_NOISE) {
		if (ruling == RULING_TRY_AGAIN) {
			try_again(&tries);
		} else {
			measure_noise(tries.host, tries.options, tries.history.symptom);
			tries.history.control_runs++;
		}
		atomic_fetch_add(&tries.pulse->tries, 1);
		ruling = ask_judge(&tries);
		/* A reproducer is recorded from the latest try, so that one must stand. */
		if (reproducer_is_wanted() && tries.history.latest != TRY_DISTURBED &&
		    tries.history.passed)
			ruling = RULING_LATEST_STANDS;
	}
	result = apply_ruling(&tries, ruling);
	result.tries = tries.count;
	result.seconds = monotonic_seconds() - tries.started;
	case_move_discarded(&result, &tries.disturbed);
	case_result_free(&tries.failed);
	case_result_free(&tries.latest.result);
	case_result_free(&tries.suspect.result);
	return result;
}

static struct case_result repeat_case(const struct tries *fresh)
{
	const struct case_options *options = fresh->options;
	struct runs runs = { 0 };
	bool is_last = false;

	for (unsigned int i = 0; i < options->repeat && !is_last; i++) {
		struct case_result run = try_until_judged(*fresh);

		is_last = run.status == STATUS_SKIP || fails_fast(fresh->c, &run, options);
		runs_add(&runs, &run, is_known(fresh->c, &run, options));
		atomic_store(&fresh->pulse->runs, runs.totals.runs);
		atomic_store(&fresh->pulse->passes, runs.totals.passes);
	}
	atomic_store(&fresh->pulse->runs, 0);
	return runs_sum_up(&runs);
}

struct case_result run_case(const struct host *host, const struct planned_case *c,
			    const struct case_options *options, struct pulse *pulse)
{
	struct tries tries = { .host = host, .c = c, .options = options, .pulse = pulse };
	struct case_result result =
		options->repeat > 1 ? repeat_case(&tries) : try_until_judged(tries);

	if (options->use_script)
		options->use_script(c, host, &result);
	return result;
}
