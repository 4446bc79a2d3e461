// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the suite's own core, some of which misbehave on purpose. test_core.py runs them. */
#include <unistd.h>

#include "vpmu.h"

#define NO_SUCH_MSR 0x12345

#define CORE_TEST(function, ...) \
	VPMU_TEST(function) = { .name = "core." #function, .run = (function), __VA_ARGS__ }

/* clang-format off */
GUEST_OP(op_spin, "1: jmp 1b", .name = "an endless loop");
GUEST_OP(op_debug_trap, "int $1", .name = "INT 1", .instructions = 1);
GUEST_OP(op_lose_idt, "movq $0, " SCRATCH "; lidt " SCRATCH, .name = "LIDT", .instructions = 2);
GUEST_OP(op_nop_then_wrmsr, "nop; wrmsr",
	 .name = "a WRMSR", .instructions = 2, .exits = 1, .access = ACCESS_WRMSR);
/* clang-format on */

static void expect_it_counts(struct guest *g, struct counter c, bool denied)
{
	struct meter m = meter_new(g, c, EVENT_BRANCHES);

	m.denied = denied;
	meter_measure(&m, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "in a plain loop");
}

static void sibling_halts(struct test_run *t)
{
	struct guest *g = guest_new_sibling(test_guest(t));

	guest_do(g, &op_hlt, 1);
	EXPECT_THAT(t, "halt.sleeps", IS_EXACTLY(observe_sleeps(g), 1), "one sleep", NULL);
}

static void sibling_migrates(struct test_run *t)
{
	struct meter m = meter_new(guest_new_sibling(test_guest(t)), gp_counter(0), EVENT_BRANCHES);

	meter_start(&m);
	vmm_migrate(m.guest);
	guest_do(m.guest, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "across a migration");
}

static void neighbour_keeps_filter(struct test_run *t)
{
	struct guest *g = test_guest(t), *neighbour = guest_new_neighbour(g);
	struct filter filter = filter_listing_only(KVM_PMU_EVENT_DENY, gp_counter(0),
						   pmu_event_code(&t->pmu, EVENT_BRANCHES));

	vmm_set_filter(neighbour, &filter);
	vmm_migrate(g);
	expect_it_counts(neighbour, gp_counter(0), true);
	expect_it_counts(g, gp_counter(0), false);
}

/* The first leaves a filter behind, which the second must not meet. */
static void filter_ends_with_case(struct test_run *t)
{
	struct filter nothing = { .action = KVM_PMU_EVENT_ALLOW };

	expect_it_counts(test_guest(t), t->counter, false);
	vmm_set_filter(test_guest(t), &nothing);
}

/* With no IDT, the way back to ring 0 that ends every case is a triple fault. */
static void dies_at_the_end(struct test_run *t)
{
	struct guest *g = test_guest(t);

	test_note(t, "%d", getpid());
	expect_it_counts(g, t->counter, false);
	if (t->counter.index == 0) {
		guest_do(g, &op_lose_idt, 1);
		guest_enter_ring(g, RING_USER);
	}
}

static void stale_step(struct test_run *t)
{
	static const struct step *kept;
	const struct step *step = expect_rdpmc(test_guest(t), 0, SUCCEEDS, "there is a counter 0");

	observe_step(kept ?: step);
	kept = step;
}

static void step_read_early(struct test_run *t)
{
	step_value(expect_rdpmc(test_guest(t), 0, SUCCEEDS, "there is a counter 0"));
}

static void preset_late(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), gp_counter(0), EVENT_BRANCHES);
	struct step *write = meter_write(&m, 0);

	meter_measure(&m, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "in a plain loop");
	meter_preset_to_overflow_at(&m, write, 1);
}

static void dead_string(struct test_run *t)
{
	char why[] = "the \"reason\" */ as it was: 100% $1 \\";

	expect_rdmsr(test_guest(t), NO_SUCH_MSR, SUCCEEDS, why);
	memset(why, 'x', sizeof(why) - 1);
	guest_run(test_guest(t));
}

static void refused_read(struct test_run *t)
{
	struct quantity first = observe_vmm_msr(test_guest(t), NO_SUCH_MSR);

	EXPECT_THAT(t, "same", IS_EXACTLY(observe_vmm_msr(test_guest(t), NO_SUCH_MSR), first),
		    "the same value", NULL);
}

static void stray_trap(struct test_run *t)
{
	expect_it_counts(test_guest(t), gp_counter(0), false);
	guest_do(test_guest(t), &op_debug_trap, 1);
}

static void other_counter_fails(struct test_run *t)
{
	struct guest *g = test_guest(t);
	struct meter m = meter_new(g, gp_counter(0), EVENT_BRANCHES);

	expect_rdmsr(g, pmu_counter_msr(&t->pmu, gp_counter(2)), GIVES(1), "it is wrong");
	meter_measure(&m, &op_loop, LOOP_LENGTH);
}

static void write_in_own_op(struct test_run *t)
{
	struct guest *g = test_guest(t);

	guest_queue(g, &(struct request){ &op_nop_then_wrmsr, 1, pmu_global_ctrl_msr(&t->pmu), 2,
					  SUCCEEDS, NULL });
	EXPECT_THAT(t, "seen", IS_TRUE(guest_globally_enabled(g, gp_counter(1))),
		    "the suite knows of the write", NULL);
}

static void hangs(struct test_run *t)
{
	expect_it_counts(test_guest(t), gp_counter(0), false);
	guest_do(test_guest(t), &op_spin, 1);
	guest_run(test_guest(t));
}

CORE_TEST(sibling_halts);
CORE_TEST(sibling_migrates);
CORE_TEST(neighbour_keeps_filter);
CORE_TEST(filter_ends_with_case, .counters = EACH_GP_COUNTER);
CORE_TEST(dies_at_the_end, .counters = EACH_GP_COUNTER);
CORE_TEST(stale_step, .counters = EACH_GP_COUNTER);
CORE_TEST(step_read_early);
CORE_TEST(preset_late);
CORE_TEST(dead_string, .proves = "Its words */ stay \"text\": $1, \\ and \?\?/",
	  .rule = "/* So */");
CORE_TEST(refused_read);
CORE_TEST(stray_trap);
CORE_TEST(other_counter_fails);
CORE_TEST(write_in_own_op);
CORE_TEST(hangs);
