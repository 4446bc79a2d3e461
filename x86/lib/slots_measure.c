// SPDX-License-Identifier: GPL-2.0-only
/* Workloads, the widths of cores, and the comparison of slots with another counter. */
#include <inttypes.h>

#include "slots.h"

/* No manual promises that two counters agree exactly, least of all on different events. */
#define CYCLES_TOLERANCE (1.0 / 8)
#define SLOTS_TOLERANCE	 (1.0 / 32)

/* Every core with a slots event has at least four, and none comes near the most. */
#define NARROWEST 4
#define WIDEST	  16

/* From the vendors' top-down formulas. */
static const struct known_core {
	enum vendor vendor;
	unsigned int family, first_model, last_model;
	unsigned int width;
	bool has_threads;
} known_cores[] = {
	{ VENDOR_INTEL, 6, 0x6a, 0x6c, 5, true }, /* Ice Lake server */
	{ VENDOR_INTEL, 6, 0x8f, 0x8f, 6, true }, /* Sapphire, Emerald and Granite Rapids */
	{ VENDOR_INTEL, 6, 0xcf, 0xcf, 6, true },
	{ VENDOR_INTEL, 6, 0xad, 0xae, 6, true },
	{ VENDOR_INTEL, 6, 0xbe, 0xbe, 5, false }, /* Gracemont */
	{ VENDOR_INTEL, 6, 0xaf, 0xaf, 6, false }, /* Crestmont */
	{ VENDOR_INTEL, 6, 0xb6, 0xb6, 6, false },
	{ VENDOR_AMD, 0x19, 0x10, 0x1f, 6, true }, /* Zen 4 */
	{ VENDOR_AMD, 0x19, 0x60, 0xaf, 6, true },
	{ VENDOR_AMD, 0x1a, 0x00, 0x2f, 8, true }, /* Zen 5 */
	{ VENDOR_AMD, 0x1a, 0x40, 0x4f, 8, true },
	{ VENDOR_AMD, 0x1a, 0x60, 0x7f, 8, true },
};

struct width core_width(const struct cpu_model *cpu)
{
	for (size_t i = 0; i < COUNT_OF(known_cores); i++) {
		const struct known_core *core = &known_cores[i];

		if (core->vendor == cpu->vendor && core->family == cpu->family &&
		    cpu->model >= core->first_model && cpu->model <= core->last_model)
			return (struct width){ core->width, core->width, core->has_threads };
	}
	return (struct width){ NARROWEST, WIDEST, true };
}

/* None waits for another, and no core fuses two of them or drops one before it has a slot. */
/* clang-format off */
GUEST_OP(op_independent,
	 "add %r8, %r9; add %r8, %r10; add %r8, %r11; add %r8, %r12; add %r8, %r13; add %r8, %rsi",
	 .name = "a loop of independent additions", .instructions = 6);
/* clang-format on */

const struct workload workloads[NR_WORKLOADS] = {
	[WORKLOAD_RETIRE] = { "retire", "in a loop that never waits", &op_independent, 2000 },
	[WORKLOAD_STALL] = { "stall", "in a loop that waits for memory", &op_cache_miss, 300 },
	[WORKLOAD_HALT] = { "halt", "in two loops with a HLT between them", &op_loop, LOOP_LENGTH,
			    true },
};

struct counter spare_counter(const struct test_run *t)
{
	return gp_counter(t->counter.fixed ? 0 : (t->counter.index + 1) % t->pmu.nr_gp);
}

static const struct step *read_reference(const struct bracket *b)
{
	const struct meter *m = &b->reference;

	return expect_rdmsr(m->guest, pmu_counter_msr(guest_pmu(m->guest), m->counter), SUCCEEDS,
			    NULL);
}

void bracket_open(struct bracket *b, struct guest *g, struct counter c, enum event_id event)
{
	*b = (struct bracket){ .reference = meter_new(g, c, event) };
	meter_start(&b->reference);
	b->outer_start = read_reference(b);
}

void bracket_work(struct bracket *b, const struct workload *workload)
{
	struct guest *g = b->reference.guest;

	b->inner_start = read_reference(b);
	guest_do(g, workload->op, workload->iterations);
	if (workload->halts) {
		guest_do(g, &op_brief_hlt, 1);
		guest_do(g, workload->op, workload->iterations);
	}
	b->inner_end = read_reference(b);
}

void bracket_close(struct bracket *b, const char *when)
{
	meter_expect(&b->reference, when);
	b->outer = quantity_minus(b->reference.count, observe_step(b->outer_start));
	b->inner = quantity_minus(observe_step(b->inner_end), observe_step(b->inner_start));
}

/* Every factor here is a whole number of 64ths. */
static struct quantity scaled(struct quantity count, double factor)
{
	return quantity_over(quantity_times(count, (uint64_t)(factor * 64)), 64);
}

void expect_in_proportion(const struct bracket *b, struct quantity slots, double least, double most,
			  const char *when)
{
	double tolerance = b->reference.event == EVENT_SLOTS ? SLOTS_TOLERANCE : CYCLES_TOLERANCE;
	struct quantity min = scaled(b->inner, least * (1 - tolerance));
	struct quantity max = scaled(b->outer, most * (1 + tolerance));

	EXPECT_COUNT(
		guest_test(b->reference.guest), "slots.in_proportion", IS_BETWEEN(slots, min, max),
		TEXT("%" PRIu64 " to %" PRIu64 " slots %s: about %s for each of the %" PRIu64
		     " %s on %s",
		     min.n, max.n, when,
		     least == most ? TEXT("%g", least) : TEXT("%g to %g", least, most), b->inner.n,
		     arch_events[b->reference.event].unit, b->reference.counter.name),
		NULL);
}
