// SPDX-License-Identifier: GPL-2.0-only
/* From a control run's counts to what the bounds allow. */
#include "unit.h"

#include <string.h>

#include "diagnose/preflight.h"

#define REPEATS 24

static const struct cpu_model ice_lake = { .vendor = VENDOR_INTEL, .family = 6, .model = 0x6a };
static const struct cpu_model zen_4 = { .vendor = VENDOR_AMD, .family = 0x19, .model = 0x11 };

/* What a CPU adds for each entry, exception and round trip to ring 3. */
static struct control_run run_with(int entry, int exception, int round_trip)
{
	struct control_run run = { .is_complete = true, .nr_skids = SKID_SAMPLES };

	for (int w = 0; w < NR_CONTROL_WORKLOADS; w++) {
		int exits = w == CONTROL_ENTRIES || w == CONTROL_INJECTED_FAULTS;
		int each = exits * entry + (w == CONTROL_RING3_VISITS) * round_trip +
			   (w == CONTROL_FAULTS || w == CONTROL_INJECTED_FAULTS) * exception;

		for (int round = 0; round < CONTROL_ROUNDS; round++)
			run.excess[w][round] = (struct excess){ { (int64_t)each * REPEATS,
								  (int64_t)each * REPEATS },
								REPEATS,
								(int64_t)exits * REPEATS };
	}
	return run;
}

static struct measured_cpu measure(const struct control_run *run, const struct cpu_model *cpu)
{
	struct measured_cpu measured;

	bias_from_control_run(&measured, run, cpu);
	return measured;
}

static void assert_bias(const struct measured_cpu *measured, enum erratum_kind kind,
			unsigned int min, unsigned int max)
{
	assert_true(measured->biases.is_measured[kind]);
	assert_int_equal(measured->biases.of_instructions[kind].min, min);
	assert_int_equal(measured->biases.of_instructions[kind].max, max);
}

UNIT_TEST(an_exact_cpu_is_allowed_nothing)
{
	struct control_run run = run_with(0, 0, 0);
	struct measured_cpu measured = measure(&run, &ice_lake);

	assert_int_equal(measured.finding, CONTROL_IS_SOUND);
	assert_string_equal(measured.disagreement, "");
	assert_bias(&measured, ERRATUM_ENTRY_COUNTS, 0, 0);
	assert_bias(&measured, ERRATUM_EXCEPTION_COUNTS, 0, 0);
	assert_bias(&measured, ERRATUM_FAR_COUNTS, 0, 0);
	assert_bias(&measured, ERRATUM_SKID, 0, SKID_ALLOWED_ON_ANY_CPU);
}

UNIT_TEST(a_constant_cost_stays_exact_and_takes_the_tables_name)
{
	struct control_run run = run_with(1, 1, 0);
	struct measured_cpu measured;

	run.excess[CONTROL_ENTRIES][2].counts[CONTROL_INSTRUCTIONS] += 3000; /* an SMI */
	measured = measure(&run, &zen_4);
	assert_bias(&measured, ERRATUM_ENTRY_COUNTS, 1, 1);
	assert_bias(&measured, ERRATUM_EXCEPTION_COUNTS, 1, 1);
	assert_string_equal(measured.biases.of_branches[ERRATUM_ENTRY_COUNTS].name, "amd-vmrun");
	assert_string_equal(measured.disagreement, "");
}

UNIT_TEST(a_cost_that_varies_gets_a_margin_and_is_held_against_the_table)
{
	struct control_run run = run_with(1, 0, 0);
	struct measured_cpu measured;

	for (int round = 0; round < CONTROL_ROUNDS; round++)
		run.excess[CONTROL_ENTRIES][round].counts[CONTROL_INSTRUCTIONS] += round - 3;
	measured = measure(&run, &ice_lake);
	assert_bias(&measured, ERRATUM_ENTRY_COUNTS, 0, 3);
	assert_non_null(strstr(measured.disagreement, "each VM entry adds 0 to 3"));
}

UNIT_TEST(each_term_is_capped)
{
	struct control_run run = run_with(20, 20, 0);
	struct measured_cpu measured;

	run.skids[0] = 50000;
	measured = measure(&run, &ice_lake);
	assert_int_equal(measured.finding, CONTROL_EXCEEDS_CAP);
	assert_bias(&measured, ERRATUM_ENTRY_COUNTS, MAX_OVERCOUNT, MAX_OVERCOUNT);
	assert_bias(&measured, ERRATUM_EXCEPTION_COUNTS, MAX_OVERCOUNT, MAX_OVERCOUNT);
	assert_bias(&measured, ERRATUM_SKID, 0, MOST_SKID_ALLOWED);
	run = run_with(0, 0, 20);
	measured = measure(&run, &ice_lake);
	assert_bias(&measured, ERRATUM_FAR_COUNTS, 0, MAX_OVERCOUNT);
}

UNIT_TEST(nothing_is_learnt_from_counters_that_are_not_sound)
{
	struct control_run run = run_with(500, 0, 0);
	struct measured_cpu measured = measure(&run, &zen_4);

	assert_int_equal(measured.finding, CONTROL_COUNTS_HOST);
	assert_false(measured.biases.is_measured[ERRATUM_ENTRY_COUNTS]);

	run = run_with(0, 0, 0);
	for (int round = 0; round < CONTROL_ROUNDS; round++)
		run.excess[CONTROL_LOOP][round].counts[CONTROL_BRANCHES] = -REPEATS / 8;
	measured = measure(&run, &ice_lake);
	assert_int_equal(measured.finding, CONTROL_MISCOUNTS);
	assert_false(measured.biases.is_measured[ERRATUM_ENTRY_COUNTS]);
}

UNIT_TEST(with_no_pmi_the_skid_is_left_to_the_table)
{
	struct control_run run = run_with(0, 0, 0);
	struct measured_cpu measured;

	run.nr_skids = 0;
	measured = measure(&run, &ice_lake);
	assert_int_equal(measured.finding, CONTROL_GETS_NO_PMI);
	assert_false(measured.biases.is_measured[ERRATUM_SKID]);
	assert_bias(&measured, ERRATUM_ENTRY_COUNTS, 0, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_exact_cpu_is_allowed_nothing),
		cmocka_unit_test(a_constant_cost_stays_exact_and_takes_the_tables_name),
		cmocka_unit_test(a_cost_that_varies_gets_a_margin_and_is_held_against_the_table),
		cmocka_unit_test(each_term_is_capped),
		cmocka_unit_test(nothing_is_learnt_from_counters_that_are_not_sound),
		cmocka_unit_test(with_no_pmi_the_skid_is_left_to_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
