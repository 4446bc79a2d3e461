// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures only the increments that KVM makes in software, for instructions that it intercepts or
 * emulates. A counter mask (CMASK) that no cycle reaches silences the hardware, and KVM ignores it.
 * A meter is one of a guest's counters, and an op is a few instructions for the guest to run.
 */
#include "kvm_increments.h"

#include <inttypes.h>
#include <stdlib.h>

/* No core retires this many events in a cycle, and older AMD cores define no larger CMASK. */
#define IMPOSSIBLE_EVENTS_PER_CYCLE 31

bool vm_entry_overcount_varies(const struct test_run *t)
{
	const struct cpu_model *cpu = &t->host->cpu;

	return erratum_varies(find_erratum(cpu, ERRATUM_ENTRY_COUNTS, EVENT_INSTRUCTIONS)) ||
	       erratum_varies(find_erratum(cpu, ERRATUM_ENTRY_COUNTS, EVENT_BRANCHES));
}

bool cpu_overcount_varies(const struct test_run *t)
{
	const struct cpu_model *cpu = &t->host->cpu;

	return vm_entry_overcount_varies(t) ||
	       erratum_varies(find_erratum(cpu, ERRATUM_EXCEPTION_COUNTS, EVENT_INSTRUCTIONS)) ||
	       erratum_varies(find_erratum(cpu, ERRATUM_FAR_COUNTS, EVENT_INSTRUCTIONS));
}

struct meter meter_of_kvm_increments(struct guest *g, struct counter c, enum event_id event)
{
	struct meter m = meter_new(g, c, event);

	m.modifiers = EVENTSEL_CMASK(IMPOSSIBLE_EVENTS_PER_CYCLE);
	return m;
}

/* Expects @each increments for each of the @repeats times that @op ran while @m was counting. */
void expect_kvm_increments(struct meter *m, const struct op *op, unsigned int repeats,
			   unsigned int each)
{
	/* KVM also counts the WRMSR that started the counter, as an instruction in ring 0. */
	int64_t expected =
		repeats * each + (m->event == EVENT_INSTRUCTIONS && (m->rings & IN_KERNEL));
	struct quantity count = observe_counter(m);
	int64_t excess = (int64_t)count.n - expected;
	int64_t error_each = (labs(excess) + repeats / 2) / repeats;
	struct test_run *t = guest_test(m->guest);

	if (EXPECT_THAT(t, TEXT("software.%s", arch_events[m->event].name),
			IS_EXACTLY(count, expected),
			TEXT("%" PRId64 " %s counted by KVM itself, with %s %u times", expected,
			     arch_events[m->event].unit, op->name, repeats),
			TEXT("%" PRIu64 ", about %" PRId64 " too %s each time", count.n, error_each,
			     excess > 0 ? "many" : "few")))
		return;
	/* The hardware counted nothing, so noise cannot explain the failure. */
	test_failure_is_certain(t);
	/* Entries of known-issues.json match on this value. */
	test_failure_value(t, "excess_each", excess > 0 ? error_each : -error_each);
}

void check_kvm_increments(struct guest *g, struct counter c, enum event_id event,
			  const struct op *op, unsigned int repeats, unsigned int each)
{
	struct meter m = meter_of_kvm_increments(g, c, event);

	meter_measure(&m, op, repeats);
	expect_kvm_increments(&m, op, repeats, each);
}
