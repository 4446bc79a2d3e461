// SPDX-License-Identifier: GPL-2.0-only
/* Overflows on an instruction that KVM counts in software, and PMIs that must wake a vCPU. */
#include "vpmu.h"

#define EMULATED_RULE RULE_KVM("what it counts in software overflows as the hardware's counts do")

static const struct cause {
	struct variant variant;
	const struct op *op;
	enum event_id event;
} causes[] = {
	{ { .name = "cpuid", .counters = EACH_EXACT_COUNTER }, &op_cpuid, EVENT_INSTRUCTIONS },
	{ { .name = "jump", .needs = NEEDS_FORCED_EMULATION, .counters = EACH_GP_COUNTER },
	  &op_emulated_jump,
	  EVENT_BRANCHES },
};

/* With the hardware silenced, the WRMSR that starts the counter is all that comes before. */
static void overflow_in_software(struct test_run *t, const struct cause *row)
{
	struct meter m = software_meter(test_guest(t), t->counter, row->event);

	pmi_route(m.guest, PMI_AS_VECTOR);
	m.interrupts = true;
	meter_arm(&m, 1 + (row->event == EVENT_INSTRUCTIONS));
	meter_measure(&m, row->op, 1);
	expect_pmis(m.guest, 1, TEXT("for an overflow on %s", row->op->name));
	meter_expect_status(&m, true, TEXT("after an overflow on %s", row->op->name));
}

static void overflow_aimed(struct test_run *t, const struct cause *row)
{
	struct meter m = meter_new(test_guest(t), t->counter, row->event);
	const struct step *cause;
	int64_t position;

	pmi_route(m.guest, PMI_AS_VECTOR);
	cause = meter_overflow_on(&m, row->op);
	guest_do(m.guest, &op_loop, LOOP_LENGTH);
	meter_stop(&m);
	expect_pmis(m.guest, 1, TEXT("for an overflow on %s", row->op->name));
	position = pmi_position(m.guest, cause);
	EXPECT(t, position == 0, TEXT("the PMI comes straight after the %s", row->op->name),
	       position < 0 ? "it came before" : "it came later");
	meter_expect_status(&m, true, TEXT("after an overflow on %s", row->op->name));
	meter_expect(&m, TEXT("across an overflow on %s", row->op->name));
	if (test_has_verdict(t) && meter_aim_in_doubt(&m))
		test_disturbed(t);
}

static void overflow_intercepted(struct test_run *t)
{
	if (needs_software_view(t) && !t->counter.fixed)
		overflow_in_software(t, t->args.row);
	else if (test_require_exact_aim(t))
		overflow_aimed(t, t->args.row);
}

VPMU_TEST(overflow_intercepted) = {
	.name = "overflow.intercepted",
	.proves =
		"An overflow on an intercepted instruction sets the status bit and raises one PMI at once.",
	.rule = EMULATED_RULE,
	.like = FIX_INTERCEPTED_NOT_COUNTED,
	.variants = VARIANTS(causes),
	.run = overflow_intercepted,
};

/* The counter has never had its interrupt bit set. With the hardware silenced, no aim is needed. */
static void overflow_unasked(struct test_run *t)
{
	struct meter m = t->counter.fixed ?
				 test_meter(t) :
				 software_meter(test_guest(t), t->counter, EVENT_INSTRUCTIONS);

	pmi_route(m.guest, PMI_AS_VECTOR);
	/* The WRMSR that starts it counts too. A fixed counter cannot be silenced, and wraps on
	 * that. */
	meter_arm(&m, t->counter.fixed ? 1 : 2);
	meter_measure(&m, &op_cpuid, 1);
	meter_expect_status(
		&m, true, "after an overflow on an intercepted instruction, with no PMI asked for");
	expect_pmis(m.guest, 0,
		    "for an overflow on an intercepted instruction, with the interrupt bit clear");
}

VPMU_TEST(overflow_unasked) = {
	.name = "overflow.intercepted_quietly",
	.proves =
		"Without the interrupt bit, an overflow on an intercepted instruction only sets the status bit.",
	.rule = EMULATED_RULE,
	.needs = NEEDS_GLOBAL_CTRL,
	.counters = EACH_EXACT_COUNTER,
	.run = overflow_unasked,
};

static const struct interrupt_bit {
	struct variant variant;
	bool set;
} interrupt_bits[] = {
	{ { .name = "interrupting" }, true },
	{ { .name = "quiet" }, false },
};

/* Whether or not the WRMSR itself is counted, a counter at -1 overflows once. */
static void overflow_on_enable(struct test_run *t)
{
	const struct interrupt_bit *row = t->args.row;
	struct meter m = meter_new(test_guest(t), t->counter, EVENT_INSTRUCTIONS);

	pmi_route(m.guest, PMI_AS_VECTOR);
	m.interrupts = !row->set;
	meter_measure(&m, &op_loop, 1);
	m.interrupts = row->set;
	meter_arm(&m, 1);
	meter_measure(&m, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "from a preset of -1");
	meter_expect_status(&m, true, "after a preset of -1");
	expect_pmis(m.guest, row->set,
		    TEXT("from a counter at -1, enabled by the write that %s its interrupt bit",
			 row->set ? "sets" : "clears"));
}

VPMU_TEST(overflow_on_enable) = {
	.name = "overflow.on_enable",
	.proves =
		"An overflow on the write that enables a counter obeys the interrupt bit of that write.",
	.rule = EMULATED_RULE,
	.variants = VARIANTS(interrupt_bits),
	.counters = EACH_EXACT_COUNTER,
	.run = overflow_on_enable,
};

static void expect_woken(struct meter *m, const char *when)
{
	expect_pmis(m->guest, 1, when);
	EXPECT(guest_test(m->guest), !guest_sleeps(m->guest),
	       TEXT("the PMI %s wakes the vCPU from HLT", when), "it slept until the VMM woke it");
}

/* The overflow is on the last branch before STI, so with skid the host hears of it after HLT. */
static void overflow_wakes(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), t->counter, EVENT_BRANCHES);
	struct step *write;

	pmi_route(m.guest, PMI_AS_VECTOR);
	m.interrupts = true;
	write = meter_write(&m, 0);
	guest_do(m.guest, &op_cli, 1);
	meter_start(&m);
	guest_do(m.guest, &op_loop, OVERFLOW_PERIOD);
	guest_do(m.guest, &op_sti_hlt, 1);
	meter_aim(&m, write, 0);
	meter_stop(&m);
	expect_woken(&m, "of an overflow just before STI and HLT");
}

VPMU_TEST(overflow_wakes) = {
	.name = "overflow.wakes",
	.proves = "A PMI that is pending when the guest halts wakes it.",
	.rule = RULE_ARCH("HLT"),
	.counters = EACH_GP_COUNTER,
	.run = overflow_wakes,
};

static void overflow_on_hlt(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), t->counter, EVENT_INSTRUCTIONS);
	const struct step *hlt;

	pmi_route(m.guest, PMI_AS_VECTOR);
	hlt = meter_overflow_on(&m, &op_hlt);
	meter_stop(&m);
	expect_woken(&m, "of an overflow on HLT itself");
	/* An extra exit moves the overflow to before the HLT, whatever the verdict then is. */
	if (meter_aim_in_doubt(&m) && (!test_has_verdict(t) || pmi_position(m.guest, hlt) < 0))
		test_disturbed(t);
}

VPMU_TEST(overflow_on_hlt) = {
	.name = "overflow.on_hlt",
	.proves = "An overflow that HLT itself causes wakes the vCPU.",
	.rule = RULE_ARCH("HLT"),
	.needs = NEEDS_EXACT_AIM,
	.counters = EACH_EXACT_COUNTER,
	.run = overflow_on_hlt,
};
