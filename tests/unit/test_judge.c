// SPDX-License-Identifier: GPL-2.0-only
/* Tests the rules for trying a case again, for excusing a failure, and for a run's exit status. */
#include "sample_results.h"

#include <ctype.h>
#include <stdlib.h>

#include "results/judge.h"
#include "vpmu/util.h"

/*
 * One letter a case: the first of its status's name, or "~" for a flaky pass. A capital means that
 * one of its runs passed.
 */
static struct run_result run_of(const char *letters)
{
	struct run_result run = sample_run();

	for (; *letters; letters++) {
		struct case_result *c = ADD_CASE(&run, .name = "a");

		for (enum status status = 0; status < NR_STATUSES; status++)
			if (*status_name(status) == tolower(*letters))
				c->status = status;
		c->runs = *letters == 'B' ? 1 : 2;
		c->passes = *letters == '~' || isupper(*letters) ? 1 : *letters == 'p' ? 2 : 0;
	}
	return run;
}

UNIT_TEST(exit_statuses_follow_the_documented_table)
{
	static const struct {
		const char *cases;
		bool interrupted;
		struct verdict_policy policy;
		int normal, bisect;
	} rows[] = {
		{ "ps", false, {}, 0, 0 },
		{ "pk", false, {}, 0, 0 },
		{ "pb", false, {}, 0, 125 },
		{ "bs", false, {}, 4, 125 },
		{ "b", false, { .require_pmu = true }, 1, 125 },
		{ "B", false, { .require_pmu = true }, 0, 125 },
		{ "pE", false, {}, 1, 1 },
		{ "pf", false, {}, 1, 1 },
		{ "pt", false, {}, 1, 1 },
		{ "p~", false, {}, 1, 1 },
		{ "pk", false, { .strict = true }, 1, 1 },
		{ "pb", false, { .strict = true }, 1, 1 },
		{ "efb", true, { .ctrl_c = true }, 1, 1 },
		{ "pe", false, {}, 3, 125 },
		{ "p", true, {}, 3, 125 },
		{ "p", true, { .ctrl_c = true }, 3, 130 },
		{ "s", true, { .require_pmu = true }, 3, 125 },
		{ "ss", false, {}, 4, 125 },
		{ "", false, {}, 4, 125 },
		{ "ss", false, { .require_pmu = true }, 1, 1 },
		{ "sp", false, { .require_pmu = true }, 0, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct run_result run = run_of(rows[i].cases);
		struct verdict_policy policy = rows[i].policy;
		int normal, bisect;

		run.complete = !rows[i].interrupted;
		normal = run_exit_status(&run, &policy);
		policy.bisect = true;
		bisect = run_exit_status(&run, &policy);
		if (normal != rows[i].normal || bisect != rows[i].bisect)
			fail_msg("row %zu gives %d and %d", i, normal, bisect);
		run_result_free(&run);
	}
}

UNIT_TEST(a_usage_error_stops_a_bisection)
{
	assert_int_equal(usage_exit_status(&(struct verdict_policy){}), 2);
	assert_int_equal(usage_exit_status(&(struct verdict_policy){ .bisect = true }), 128);
}

/* One letter a case. Passes: "c" of counts, "i" of the interface, "n" of a feature's absence. */
UNIT_TEST(a_pass_must_have_verified_what_the_run_was_for)
{
	static const struct {
		const char *cases;
		bool is_tested;
	} rows[] = {
		{ "c", true },	 { "i", true },	  { "n", true },   { "k", true },  { "cb", true },
		{ "ib", false }, { "kb", false }, { "nb", false }, { "is", true }, { "ks", true },
		{ "ns", false }, { "nis", true }, { "cB", false }, { "CB", true }, { "KB", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct run_result run = sample_run();

		/* A capital is a case that counts one event on one counter. */
		for (const char *l = rows[i].cases; *l; l++)
			ADD_CASE(&run, .name = "a", .event = isupper(*l) ? "cycles" : NULL,
				 .status = tolower(*l) == 'b' ? STATUS_BLOCKED :
					   tolower(*l) == 'k' ? STATUS_KNOWN :
					   *l == 's'	      ? STATUS_SKIP :
								STATUS_PASS,
				 .checked = *l == 'i' ? CHECKED_INTERFACE :
					    *l == 'n' ? CHECKED_ONLY_ABSENCE :
							CHECKED_COUNTS);
		if (!why_untested(&run) != rows[i].is_tested)
			fail_msg("%s", rows[i].cases);
		run_result_free(&run);
	}
}

UNIT_TEST(contention_excuses_only_what_starvation_looks_like)
{
	static const struct {
		enum symptom symptom;
		unsigned int not_counting;
		struct contention contention;
		bool explains;
	} rows[] = {
		{ SYMPTOM_NOT_COUNTED, 0, { .held = 1 }, true },
		{ SYMPTOM_NOT_COUNTED, 1, { .held = 1 }, true },
		{ SYMPTOM_NOT_COUNTED, 2, { .held = 1 }, false },
		{ SYMPTOM_NOT_COUNTED, 0, { 0 }, false },
		{ SYMPTOM_NOT_COUNTED, 0, { .is_unknown = true }, false },
		{ SYMPTOM_UNDERCOUNT, 0, { .held = 1 }, false },
		{ SYMPTOM_UNDERCOUNT, 0, { .held = 1, .held_differs_by_cpu = true }, true },
		{ SYMPTOM_UNDERCOUNT, 0, { .throttles_overflows = true }, true },
		{ SYMPTOM_OVERCOUNT, 0, { .held = 6, .throttles_overflows = true }, false },
		{ SYMPTOM_INTERFACE, 0, { .held = 6 }, false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (contention_explains(rows[i].symptom, rows[i].not_counting,
					&rows[i].contention) != rows[i].explains)
			fail_msg("row %zu", i);
}

UNIT_TEST(failures_are_weighed_against_the_control)
{
	static const struct {
		const char *what;
		struct noise_evidence evidence;
		enum weight so_far, at_end;
	} rows[] = {
		{ "as often as the control",
		  { { 0, 31 }, { 10, 1000 }, { 10, 1000 } },
		  NOISE_EXPLAINS_IT,
		  NOISE_EXPLAINS_IT },
		{ "twice as often",
		  { { 0, 31 }, { 2000, 100000 }, { 1000, 100000 } },
		  NOISE_EXPLAINS_IT,
		  NOISE_EXPLAINS_IT },
		{ "once, and the control never",
		  { { 0, 31 }, { 1, 1000 }, { 0, 1000 } },
		  TOO_CLOSE_TO_TELL,
		  NOISE_EXPLAINS_IT },
		{ "once in each of many cases",
		  { { 0, 31 }, { 19, 1000 }, { 0, 4000 } },
		  NOISE_CANNOT_EXPLAIN_IT,
		  NOISE_CANNOT_EXPLAIN_IT },
		{ "often in one case of a noisy run",
		  { { 16, 256 }, { 40, 100000 }, { 30, 100000 } },
		  NOISE_CANNOT_EXPLAIN_IT,
		  NOISE_CANNOT_EXPLAIN_IT },
		{ "a third to the power of 10, 1.7e-5",
		  { { 10, 100 }, { 0, 0 }, { 0, 400 } },
		  TOO_CLOSE_TO_TELL,
		  NOISE_CANNOT_EXPLAIN_IT },
		{ "a third to the power of 8, 1.5e-4",
		  { { 8, 100 }, { 0, 0 }, { 0, 400 } },
		  TOO_CLOSE_TO_TELL,
		  NOISE_EXPLAINS_IT },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (weigh_noise(&rows[i].evidence, false) != rows[i].so_far ||
		    weigh_noise(&rows[i].evidence, true) != rows[i].at_end)
			fail_msg("%s", rows[i].what);
}

#define NOISY	      .symptom = SYMPTOM_OVERCOUNT
#define LOST	      .symptom = SYMPTOM_NOT_COUNTED
#define QUIET_CONTROL .noise.control = { 0, 1000 }

UNIT_TEST(the_tries_so_far_decide_the_next_step)
{
	static const struct {
		struct try_history history;
		enum ruling ruling;
	} rows[] = {
		{ { TRY_PASSED, .passed = 1 }, RULING_LATEST_STANDS },
		{ { TRY_SKIPPED_BLOCKED_OR_ERROR, .passed = 0 }, RULING_LATEST_STANDS },
		{ { TRY_DISTURBED, .disturbed = 1 }, RULING_TRY_AGAIN },
		{ { TRY_IS_FINAL, .passed = 5, .failed = 1 }, RULING_LATEST_STANDS },

		{ { TRY_FAILED, .failed = 3, LOST }, RULING_TRY_AGAIN },
		{ { TRY_FAILED, .failed = 4, LOST }, RULING_FAILS },
		{ { TRY_FAILED, .failed = 7, NOISY }, RULING_TRY_AGAIN },
		{ { TRY_FAILED, .failed = 8, NOISY }, RULING_FAILS },
		{ { TRY_FAILED, .failed = 1, NOISY, .failure_is_confirmed = true }, RULING_FAILS },
		{ { TRY_FAILED, .failed = 1, LOST, .is_repeated = true }, RULING_FAILS },
		{ { TRY_FAILED, .failed = 1, NOISY, .is_repeated = true }, RULING_TRY_AGAIN },
		{ { TRY_FAILED, .failed = 1, NOISY, .needs_privileges = true },
		  RULING_CANNOT_TELL },
		{ { TRY_SKIPPED_BLOCKED_OR_ERROR, .failed = 1, LOST }, RULING_FAILS },
		{ { TRY_SKIPPED_BLOCKED_OR_ERROR, .failed = 1, NOISY }, RULING_LATEST_STANDS },

		/* However noisy the control, a PMI that never came is no noise. */
		{ { TRY_PASSED, .passed = 1, .failed = 1, LOST }, RULING_TRY_AGAIN },
		{ { TRY_PASSED, .passed = 31, .failed = 1, LOST, .can_measure_noise = true },
		  RULING_MEASURE_NOISE },
		{ { TRY_PASSED, .passed = 31, .failed = 1, LOST, .noise.control = { 50, 100 } },
		  RULING_INTERMITTENT },
		{ { TRY_PASSED, .passed = 31, .failed = 1, LOST }, RULING_INTERMITTENT },
		{ { TRY_PASSED, .passed = 1, .failed = 1, LOST, .needs_privileges = true },
		  RULING_CANNOT_TELL },

		{ { TRY_PASSED, .passed = 1, .failed = 1, NOISY, .can_measure_noise = true },
		  RULING_MEASURE_NOISE },
		{ { TRY_PASSED, .passed = 1, .failed = 1, NOISY }, RULING_CANNOT_TELL },
		{ { TRY_PASSED, .passed = 1, .failed = 1, NOISY, .noise.control = { 5, 1000 } },
		  RULING_TRY_AGAIN },
		{ { TRY_PASSED, .passed = 31, .failed = 1, NOISY, .noise.control = { 5, 1000 } },
		  RULING_LATEST_STANDS },
		{ { TRY_PASSED, .passed = 99, .failed = 1, NOISY, QUIET_CONTROL, .control_runs = 13,
		    .can_measure_noise = true },
		  RULING_TRY_AGAIN },
		{ { TRY_PASSED, .passed = 99, .failed = 1, NOISY, QUIET_CONTROL, .control_runs = 12,
		    .can_measure_noise = true },
		  RULING_MEASURE_NOISE },
		{ { TRY_PASSED, .passed = 255, .failed = 1, NOISY, QUIET_CONTROL },
		  RULING_LATEST_STANDS },
		{ { TRY_PASSED, .passed = 9, .failed = 1, NOISY, QUIET_CONTROL,
		    .is_out_of_time = true },
		  RULING_LATEST_STANDS },
		{ { TRY_PASSED, .passed = 30, .failed = 2, NOISY, QUIET_CONTROL,
		    .noise.pooled = { 30, 100 } },
		  RULING_INTERMITTENT },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (judge_tries(&rows[i].history) != rows[i].ruling)
			fail_msg("row %zu gives %d", i, judge_tries(&rows[i].history));
}

/* Plays one case that has just failed, until the judge rules. Each rate is one in so many. */
static enum ruling simulate(unsigned int case_rate, unsigned int control_rate)
{
	struct try_history h = { TRY_FAILED, .failed = 1, NOISY, .noise.pooled = { 1, 1 } };
	enum ruling ruling;

	for (;;) {
		h.can_measure_noise = h.control_runs < 32;
		ruling = judge_tries(&h);
		if (ruling == RULING_MEASURE_NOISE) {
			for (int i = 0; i < 256; i++, h.noise.control.opportunities++)
				h.noise.control.failures += !(lrand48() % control_rate);
			h.control_runs++;
		} else if (ruling == RULING_TRY_AGAIN) {
			h.latest = lrand48() % case_rate ? TRY_PASSED : TRY_FAILED;
			h.passed += h.latest == TRY_PASSED;
			h.failed += h.latest == TRY_FAILED;
			h.noise.own = (struct rate){ h.failed - 1, h.passed + h.failed - 1 };
			h.noise.pooled = (struct rate){ h.failed, h.passed + h.failed };
		} else {
			assert_false(ruling == RULING_LATEST_STANDS && h.latest == TRY_FAILED);
			return ruling;
		}
	}
}

UNIT_TEST(noise_is_never_a_failure_and_a_race_nearly_always_is)
{
	static const unsigned int noise_rates[] = { 16, 100, 1000 };
	unsigned int caught = 0;

	srand48(1);
	for (int i = 0; i < 1000; i++) {
		for (size_t n = 0; n < COUNT_OF(noise_rates); n++)
			assert_int_equal(simulate(noise_rates[n], noise_rates[n]),
					 RULING_LATEST_STANDS);
		caught += simulate(16, INT32_MAX) == RULING_INTERMITTENT;
	}
	assert_in_range(caught, 990, 1000);
}

UNIT_TEST(ranks_are_in_the_order_of_gravity)
{
	static const struct case_result rising[] = {
		{ .status = STATUS_SKIP },
		{ .status = STATUS_PASS },
		{ .status = STATUS_PASS, .doubt = "why" },
		{ .status = STATUS_BLOCKED },
		{ .status = STATUS_KNOWN },
		{ .status = STATUS_ERROR },
		{ .status = STATUS_FAIL, .runs = 2, .passes = 1 },
		{ .status = STATUS_TIMEOUT },
		{ .status = STATUS_FAIL },
	};

	for (size_t i = 0; i < COUNT_OF(rising); i++)
		assert_true(case_rank(&rising[i]) > case_rank(i ? &rising[i - 1] : NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exit_statuses_follow_the_documented_table),
		cmocka_unit_test(a_usage_error_stops_a_bisection),
		cmocka_unit_test(a_pass_must_have_verified_what_the_run_was_for),
		cmocka_unit_test(contention_excuses_only_what_starvation_looks_like),
		cmocka_unit_test(failures_are_weighed_against_the_control),
		cmocka_unit_test(the_tries_so_far_decide_the_next_step),
		cmocka_unit_test(noise_is_never_a_failure_and_a_race_nearly_always_is),
		cmocka_unit_test(ranks_are_in_the_order_of_gravity),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
