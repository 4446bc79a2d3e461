// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a counter overflow, and judges when its PMI came. A meter drives one counter of a guest,
 * and knows how many events that counter must have seen. Skid is how late a PMI may come.
 */
#include "case/reproducer.h"
#include "case/try_state.h"
#include "vpmu/pmi.h"

/*
 * The iterations of a loop that come before an overflow. With fewer, a case would hit the KVM bug
 * with very short sample periods, which the test overflow.short_period covers.
 */
#define RUN_UP 40

static const struct erratum *skid_erratum(const struct test_run *t)
{
	return find_erratum(&t->host->cpu, ERRATUM_SKID, EVENT_BRANCHES);
}

bool skid_may_be_long(const struct test_run *t)
{
	const struct cpu_model *cpu = &t->host->cpu;

	return !cpu_is_measured(cpu, ERRATUM_SKID) || cpu->biases->skid_varies;
}

uint64_t pmi_skid(struct test_run *t)
{
	/* The case depends on a PMI's timing, so its reproducer should not trust a single try. */
	reproducer.needs_several_tries = true;
	return skid_may_be_long(t) ? MOST_SKID_ALLOWED : skid_erratum(t)->max;
}

void expect_pmi_on_time(struct meter *m, const struct step *loop, uint64_t branches,
			const char *since)
{
	struct test_run *t = guest_test(m->guest);
	struct quantity position = observe_pmi_position(loop);
	/* The most that the counter can have counted outside the loop brings the PMI forward. */
	struct quantity earliest =
		quantity_minus(meter_period(m) + loop->iterations, meter_limits(m).max);

	test_used_erratum(t, skid_erratum(t));
	test_record_allowance(t, skid_erratum(t)->name, skid_erratum(t)->max);
	EXPECT_THAT(t, "pmi.position",
		    IS_BETWEEN(position, earliest, branches + skid_erratum(t)->max),
		    TEXT("a PMI about %lu branches after %s", branches, since),
		    (int64_t)position.n < 0 ? "it came at once" :
					      TEXT("it came after %lu", position.n));
}

const struct step *meter_overflow(struct meter *m)
{
	const struct step *loop;

	meter_arm(m, OVERFLOW_PERIOD);
	meter_start(m);
	loop = guest_do(m->guest, &op_loop, 2 * OVERFLOW_PERIOD + pmi_skid(guest_test(m->guest)));
	meter_stop(m);
	return loop;
}

const struct step *meter_overflow_on(struct meter *m, const struct op *op)
{
	const struct step *cause;
	struct step *write;

	/* Take a new VM's page faults now. Their VM entries may count, and move the overflow. */
	guest_run(m->guest);
	write = meter_write(m, 0);
	m->interrupts = true;
	meter_start(m);
	guest_do(m->guest, &op_loop, RUN_UP);
	cause = guest_do(m->guest, op, 1);
	/* Change the value that @write writes, so that the first event of @op overflows. */
	meter_preset_to_overflow_at(m, write, 1);
	guest_test(m->guest)->try_state->needs_exact_overflow = true;
	return cause;
}
