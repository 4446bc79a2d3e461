// SPDX-License-Identifier: GPL-2.0-only
/* The account, with no VM: worked sums, and seeded random lists against a step-by-step machine. */
#include "unit.h"

#include <stdlib.h>

#include "case/account.h"
#include "case/nested_ops.h"
#include "vpmu/util.h"

#define SEEDS	   2000
#define MAX_PLAYED 60

static const struct cpu_model ice_lake = { VENDOR_INTEL, 6, 0x6a, NULL, 0 },
			      zen4 = { VENDOR_AMD, 0x19, 0x11, NULL, 0 };
static const struct noise no_noise;

static void add(struct account *account, const struct op *op, uint64_t iterations)
{
	account_add(account,
		    &(struct request){ .op = op, .iterations = iterations, .outcome = SUCCEEDS });
}

static void add_write(struct account *account, const struct op *op, uint32_t msr)
{
	account_add(account, &(struct request){ .op = op, .ecx = msr, .outcome = SUCCEEDS });
}

/* Start, loop, stop. */
static struct work measure(const struct op *op, uint64_t iterations)
{
	struct account account = { 0 };
	struct tally tally = { 0 };

	add_write(&account, &op_wrmsr, MSR_P6_EVNTSEL0);
	tally_begin(&tally, &account);
	add(&account, op, iterations);
	add_write(&account, &op_wrmsr, MSR_P6_EVNTSEL0);
	tally_end(&tally, &account);
	add(&account, &op_loop, 1000);
	return tally_until(&tally, &account.mark);
}

static void assert_sum(struct bounds bounds, const char *range, const char *sum)
{
	char text[TEXT_SIZE];

	assert_string_equal(describe_bounds(text, &bounds), range);
	assert_string_equal(describe_sum(text, &bounds), sum);
}

/* docs/developing/development.md works these out. */
UNIT_TEST(the_sum_in_the_guide)
{
	struct work work = measure(&op_cpuid, 12);
	struct noise noise = { .extra_exits = 2 };

	assert_sum(event_bounds(&ice_lake, EVENT_BRANCHES, IN_KERNEL, &work, &noise), "15",
		   "12 from the loop, 3 from the steps around it");
	assert_sum(event_bounds(&ice_lake, EVENT_INSTRUCTIONS, IN_KERNEL, &work, &noise), "67",
		   "48 from the loop, 19 from the steps around it");
	assert_sum(
		event_bounds(&zen4, EVENT_BRANCHES, IN_KERNEL, &work, &noise), "28 to 30",
		"12 from the loop, 3 from the steps around it, 13 from VM entries, 0 to 2 from exits that no step caused");
	assert_sum(event_bounds(&zen4, EVENT_BRANCHES, IN_USER, &work, &noise), "0", "");
}

UNIT_TEST(a_fault_retires_its_handler_in_ring_0_and_none_of_its_op)
{
	struct account account = { .ring = RING_USER };

	account_add(&account,
		    &(struct request){ .op = &op_rdmsr, .iterations = 9, .outcome = FAULTS });
	assert_int_equal(account.done.in[RING_USER].instructions, DISPATCH_INSTRUCTIONS);
	assert_int_equal(account.done.in[RING_KERNEL].instructions, FAULT_INSTRUCTIONS);
	assert_int_equal(account.done.in[RING_USER].entries, 1);
	assert_int_equal(account.done.faults, 1);
}

UNIT_TEST(a_mediated_vpmu_need_not_exit_for_a_counter_whichever_op_writes_it)
{
	const struct op copy = op_wrmsr;
	struct account account = { .mediated = true };

	add_write(&account, &copy, MSR_IA32_PMC0);
	assert_true(account.may_write_directly);
	assert_int_equal(account.exits, 0);
	add_write(&account, &copy, MSR_P6_EVNTSEL0);
	assert_false(account.may_write_directly);
	add_write(&account, &op_emulated_wrmsr, MSR_IA32_PMC0);
	assert_false(account.may_write_directly);
	assert_int_equal(account.exits, 2);
}

UNIT_TEST(a_nested_guests_work_is_counted_in_its_ring)
{
	struct account account = { 0 };
	struct bounds l2;

	add(&account, &op_vmlaunch, 1);
	add(&account, &op_to_user, 1);
	add(&account, &op_loop, 100);
	add(&account, &op_l2_vmcall, 1);
	add(&account, &op_loop, 7);
	assert_int_equal(account.done.in[RING_USER].loop_branches, 100);
	assert_int_equal(account.done.in[RING_KERNEL].loop_branches, 7);
	l2 = event_bounds(&ice_lake, EVENT_BRANCHES, IN_USER, &account.done, &no_noise);
	assert_sum(l2, "103 to 104",
		   "100 from the loop, 3 from the steps around it, 0 to 1 from crossing rings");
}

/* What a counter that the entry to L2 starts must show at the next step's op. */
static struct bounds from_entry(const struct cpu_model *cpu, const struct op *entry,
				enum event_id event)
{
	struct account account = { 0 };
	struct tally tally = { 0 };
	struct work work;

	add(&account, entry, 1);
	tally_begin(&tally, &account);
	add(&account, &op_loop, 1);
	work = tally_until(&tally, &account.mark);
	return event_bounds(cpu, event, IN_BOTH_RINGS, &work, &no_noise);
}

UNIT_TEST(vmlaunch_counts_before_the_entry_and_vmrun_after_it)
{
	assert_sum(from_entry(&ice_lake, &op_vmlaunch, EVENT_INSTRUCTIONS), "6", "");
	assert_sum(from_entry(&ice_lake, &op_vmlaunch, EVENT_BRANCHES), "1", "");
	assert_sum(from_entry(&zen4, &op_vmrun, EVENT_INSTRUCTIONS), "8",
		   "7 from steps outside any loop, 1 from VM entries");
	assert_sum(from_entry(&zen4, &op_vmrun, EVENT_BRANCHES), "2 to 3",
		   "1 from steps outside any loop, 1 from VM entries, 0 to 1 from entering L2");
}

/*
 * A CPU that retires one instruction at a time into one counter. Wherever the manuals leave it a
 * choice, it tosses a coin.
 */
struct machine {
	unsigned short dice[3];
	bool counts_entries, counts_branches, counting;
	unsigned int rings;
	enum ring ring;
	enum nesting_level level;
	uint64_t count, extra_exits;
};

static unsigned int roll(struct machine *m, unsigned int sides)
{
	return nrand48(m->dice) % sides;
}

static void retire(struct machine *m, unsigned int instructions, unsigned int branches)
{
	for (unsigned int i = 0; i < instructions; i++)
		m->count += m->counting && (m->rings >> m->ring & 1) &&
			    (!m->counts_branches || i < branches);
}

static void enter(struct machine *m, unsigned int times)
{
	retire(m, m->counts_entries * times, times);
}

static void play_fault(struct machine *m, const struct op *op)
{
	enum ring ring = m->ring;

	enter(m, op->exits);
	m->ring = RING_KERNEL;
	if (m->counts_branches)
		retire(m, roll(m, 2), 1);
	retire(m, FAULT_INSTRUCTIONS, FAULT_BRANCHES);
	m->ring = ring;
}

static void play_transfer(struct machine *m, const struct op *op)
{
	bool counts_before = roll(m, 2);

	if (op->transfer != TRANSFER_TO_KERNEL)
		retire(m, op->instructions, op->branches);
	retire(m, counts_before, 1);
	m->ring = op->transfer == TRANSFER_TO_USER ? RING_USER : RING_KERNEL;
	retire(m, !counts_before, 1);
	if (op->transfer == TRANSFER_TO_KERNEL)
		retire(m, op->instructions, op->branches);
}

static void play_level_change(struct machine *m, const struct op *op, bool counting)
{
	bool as_the_other_kind_too = roll(m, 2);

	if (op == &op_vmlaunch)
		retire(m, m->counts_branches || as_the_other_kind_too, 1);
	m->counting = counting;
	m->ring = RING_KERNEL;
	m->level = op->transfer == TRANSFER_TO_L2 ? NESTING_L2 : NESTING_L1;
	enter(m, 1);
	if (op == &op_vmrun)
		retire(m, 1, as_the_other_kind_too);
	if (op == &op_l2_vmcall)
		retire(m, op->instructions, op->branches);
}

/* @counting is what the counter does from the step's op on. */
static void play(struct machine *m, const struct request *request, bool counting)
{
	retire(m, DISPATCH_INSTRUCTIONS, DISPATCH_BRANCHES);
	if (request->op->transfer >= TRANSFER_TO_L2) {
		play_level_change(m, request->op, counting);
		return;
	}
	m->counting = counting;
	if (!request->outcome.may_succeed) {
		play_fault(m, request->op);
		return;
	}
	for (uint64_t i = 0; i < request->iterations; i++) {
		if (request->op->transfer)
			play_transfer(m, request->op);
		else
			retire(m, request->op->instructions, request->op->branches);
		enter(m, request->op->exits);
		retire(m, LOOP_INSTRUCTIONS, LOOP_BRANCHES);
	}
	retire(m, STORE_INSTRUCTIONS, 0);
	if (!roll(m, 10)) {
		m->extra_exits++;
		enter(m, 1);
	}
}

static struct request roll_request(struct machine *m, bool is_plain)
{
	static const struct op *const ops[] = { &op_loop, &op_cpuid, &op_coin_flip,
						&op_emulated_jump, &op_rdpmc };
	struct request request = { .op = ops[roll(m, COUNT_OF(ops))],
				   .iterations = 1,
				   .outcome = SUCCEEDS };

	switch (is_plain ? 3 : roll(m, 6)) {
	case 0:
		request.op = m->ring == RING_USER ? &op_to_kernel : &op_to_user;
		break;
	case 1:
		if (m->level == NESTING_L2)
			request.op = &op_l2_vmcall;
		else if (m->ring == RING_KERNEL)
			request.op = m->counts_entries ? &op_vmrun : &op_vmlaunch;
		break;
	case 2:
		request.outcome = FAULTS;
		break;
	default:
		request.iterations = 1 + roll(m, 40);
	}
	return request;
}

static void check_seed(unsigned int seed)
{
	struct machine m = { .dice = { 0x330e, seed, seed * 7919 } };
	/* With no crossing, fault or erratum, there is nothing to allow for. */
	bool is_plain = seed % 4 == 0;
	struct account account = { 0 };
	struct tally tally = { 0 };
	int64_t min = 0, max = 0;
	struct bounds bounds;
	struct work work;

	m.counts_entries = !is_plain && roll(&m, 2);
	m.counts_branches = roll(&m, 2);
	m.rings = roll(&m, IN_BOTH_RINGS + 1);
	for (int i = 0; i < MAX_PLAYED; i++) {
		struct request request = roll_request(&m, is_plain);
		bool counting = i < MAX_PLAYED - 1 && m.counting != !roll(&m, 8);

		account_add(&account, &request);
		(counting ? tally_begin : tally_end)(&tally, &account);
		play(&m, &request, counting);
	}
	work = tally_until(&tally, &account.mark);
	bounds = event_bounds(m.counts_entries ? &zen4 : &ice_lake,
			      m.counts_branches ? EVENT_BRANCHES : EVENT_INSTRUCTIONS, m.rings,
			      &work, &(struct noise){ .extra_exits = m.extra_exits });
	if (m.count < bounds.min || m.count > bounds.max || (is_plain && bounds.min != bounds.max))
		fail_msg("seed %u: %lu, and bounds of %lu to %lu", seed, m.count, bounds.min,
			 bounds.max);
	for (int term = 0; term < NR_COUNT_TERMS; term++) {
		min += bounds.terms[term].min;
		max += bounds.terms[term].max;
	}
	assert_int_equal(min, bounds.min);
	assert_int_equal(max, bounds.max);
}

UNIT_TEST(any_lawful_cpu_is_within_the_bounds_and_they_are_the_sum_of_their_terms)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		check_seed(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sum_in_the_guide),
		cmocka_unit_test(a_fault_retires_its_handler_in_ring_0_and_none_of_its_op),
		cmocka_unit_test(
			a_mediated_vpmu_need_not_exit_for_a_counter_whichever_op_writes_it),
		cmocka_unit_test(a_nested_guests_work_is_counted_in_its_ring),
		cmocka_unit_test(vmlaunch_counts_before_the_entry_and_vmrun_after_it),
		cmocka_unit_test(
			any_lawful_cpu_is_within_the_bounds_and_they_are_the_sum_of_their_terms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
