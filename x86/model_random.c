// SPDX-License-Identifier: GPL-2.0-only
/*
 * Generates random sequences of PMU actions from the run's seed. model_check() plays each on a
 * guest, and compares the guest's counts and status bits with a reference model.
 */
#include <stdlib.h>

#include "vpmu.h"

#include "lib/model.h"

#define SEQUENCES 8
#define LENGTH	  60 /* actions in a sequence */

/* A run with --thorough has more and longer sequences. */
#define THOROUGH_SEQUENCES 64
#define THOROUGH_LENGTH	   600

/* A workload has up to this many iterations, times CHEAP_OP_FACTOR if they cause no exit. */
#define MAX_ITERATIONS	6
#define CHEAP_OP_FACTOR 50

/* A sequence picks from the first ten GP counters, and fixed counter 0. */
#define CANDIDATE_GP_COUNTERS 10

/* Written values are far from both ends of a counter's range, and vary in bits 31 and 32. */
#define LOWEST_VALUE BIT64(30)
#define VALUE_BITS   34

/* How often each kind of action comes, relative to the others. */
static const unsigned int weights[NR_ACTION_KINDS] = {
	[ACTION_ENABLE] = 9,  [ACTION_DISABLE] = 3, [ACTION_GLOBAL_CTRL] = 3, [ACTION_WRITE] = 3,
	[ACTION_READ] = 6,    [ACTION_WORK] = 12,   [ACTION_OVERFLOW] = 1,    [ACTION_FILTER] = 3,
	[ACTION_MIGRATE] = 1, [ACTION_IDLE] = 1,
};

/* POSIX defines nrand48(), so a seed means the same sequence on every host. */
struct dice {
	unsigned short state[3];
};

/* Returns a random number below @sides. nrand48() gives 31 bits at a time. */
static uint64_t roll(struct dice *dice, uint64_t sides)
{
	uint64_t high = nrand48(dice->state);

	return (high << 31 | nrand48(dice->state)) % sides;
}

static enum action_kind roll_kind(struct dice *dice)
{
	unsigned int total = 0, left;
	enum action_kind kind = 0;

	for (size_t i = 0; i < COUNT_OF(weights); i++)
		total += weights[i];
	for (left = roll(dice, total); left >= weights[kind]; kind++)
		left -= weights[kind];
	return kind;
}

/* Fills in every field, although each kind of action uses only some. An op is guest code. */
static struct action roll_action(struct dice *dice, const struct host *host)
{
	const struct op *ops[] = { &op_loop, &op_cpuid,
				   host->force_emulation == SETTING_ON ? &op_emulated_jump :
									 &op_loop };
	struct action action = { .kind = roll_kind(dice) };

	action.counter = roll(dice, MODEL_COUNTERS); /* which of the sequence's counters */
	action.event = roll(dice, 2) ? EVENT_INSTRUCTIONS : EVENT_BRANCHES;
	action.rings = 1 + roll(dice, IN_BOTH_RINGS); /* ring 0, ring 3 or both */
	/* Which counters a write of the global control enables, or which events a filter lists. */
	action.selection = roll(dice, BIT64(MODEL_COUNTERS));
	action.value = LOWEST_VALUE + roll(dice, BIT64(VALUE_BITS));
	action.op = ops[roll(dice, COUNT_OF(ops))];
	action.iterations =
		(1 + roll(dice, MAX_ITERATIONS)) * (action.op->exits ? 1 : CHEAP_OP_FACTOR);
	action.in_ring3 = roll(dice, 2); /* shares a union with .by_rdpmc and .is_allow_list */
	action.has_masked_events = roll(dice, 2) && host->kvm.has_masked_filter;
	return action;
}

static void roll_counters(struct dice *dice, const struct pmu *pmu, struct counter *counters)
{
	uint64_t left = (pmu_gp_mask(pmu) & LOW_BITS(CANDIDATE_GP_COUNTERS)) |
			(pmu_fixed_mask(pmu) & BIT64(INTEL_PMC_IDX_FIXED));

	for (int i = 0; i < MODEL_COUNTERS; i++) {
		counters[i] = first_counter_from(left, 0);
		for (uint64_t skip = roll(dice, __builtin_popcountll(left)); skip; skip--)
			counters[i] = first_counter_from(left, counters[i].bit + 1);
		left &= ~BIT64(counters[i].bit);
	}
}

static struct sequence roll_sequence(const struct test_run *t)
{
	/* The multiplier is a hash that gives unrelated sequences for consecutive numbers. */
	uint64_t mixed =
		(t->seed * THOROUGH_SEQUENCES + t->args.number) * UINT64_C(0x9e3779b97f4a7c15);
	struct dice dice = { { mixed >> 16, mixed >> 32, mixed >> 48 } };
	struct sequence sequence = { .count = t->thorough ? THOROUGH_LENGTH : LENGTH };

	roll_counters(&dice, &t->pmu, sequence.counters);
	sequence.actions = xcalloc(sequence.count, sizeof(*sequence.actions));
	for (size_t i = 0; i < sequence.count; i++)
		sequence.actions[i] = roll_action(&dice, t->host);
	return sequence;
}

static void model_random(struct test_run *t)
{
	struct sequence sequence;

	if (!test_require_counter(t, gp_counter(MODEL_COUNTERS - 1)))
		return;
	sequence = roll_sequence(t);
	model_check(t, &sequence);
	free(sequence.actions);
}

static void plan_sequences(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)hardware;
	for (unsigned int i = 0; i < (thorough ? THOROUGH_SEQUENCES : SEQUENCES); i++)
		plan_variant(planner, &(struct case_args){ .number = i }, "sequence%u", i);
}

/*
 * KVM defers and caches much of its work, so an order of actions that nobody thought of may break
 * the rule that a counter counts while both its enables are set and the filter allows it.
 */
VPMU_TEST(model_random) = {
	.name = "model.random",
	.proves =
		"Random sequences of writes, workloads, filters and migrations agree with a reference model.",
	.rule = COUNTER_RULE "; " FILTER_RULE,
	.aimed_at = "reprogram_counter(), kvm_pmu_handle_event()",
	.needs = NEEDS_FILTER,
	.plan = plan_sequences,
	.run = model_random,
};
