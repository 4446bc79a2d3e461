// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a counter and judges its count. A meter drives the counter, and gives bounds for the count
 * from the work that the guest did while it ran. An extra exit is a VM exit that the guest's code
 * did not cause; bounds->quiet_max is the upper bound had there been none. A step is a piece of
 * queued guest code. A reproducer is the standalone C program that repeats a case. A quantity is a
 * number (.n) with the C expression that gives it there (.code). EXPECT_SETUP() is a side check: it
 * can fail the case, but a case must also make some other check.
 */
#include "vm/internal.h"

#define COUNT_DISTURBED "exits that no step caused could hide a small excess in the count"

/* Returns by how much @count is too large; the result is negative if it is too small. */
static int64_t excess(const struct bounds *bounds, uint64_t count)
{
	return (int64_t)(count - (count > bounds->max ? bounds->quiet_max : bounds->min));
}

/* Returns @error divided by the meter's repeats, rounded; or 0 if it has no repeats. */
static int64_t excess_each(const struct meter *m, int64_t error)
{
	int64_t each = m->repeats ? (labs(error) + m->repeats / 2) / m->repeats : 0;

	return error < 0 ? -each : each;
}

static const char *describe_error(const struct meter *m, const struct bounds *bounds,
				  uint64_t count)
{
	int64_t error = excess(bounds, count), each = excess_each(m, error);
	const char *way = error > 0 ? "many" : "few";

	if (count > meter_max(m) / 2)
		return scratch_printf("the counter went from %#lx back to %#lx", m->base,
				      (m->base + count) & meter_max(m));
	if (!count || !bounds->max || !event_is_exact(m->event))
		return scratch_printf("%lu", count);
	if (each)
		return scratch_printf("%lu, about %ld too %s each time", count, labs(each), way);
	return scratch_printf("%lu, which is %ld too %s", count, labs(error), way);
}

static const char *describe_expected(const struct meter *m, const struct bounds *bounds,
				     const char *when)
{
	char range[TEXT_SIZE], sum[TEXT_SIZE];

	describe_sum(sum, bounds);
	return scratch_printf("%s %s %s%s%s", describe_bounds(range, bounds),
			      arch_events[m->event].unit, when, *sum ? ": " : "", sum);
}

static void note_erratum(const struct meter *m, const struct bounds *bounds, enum count_term term,
			 enum erratum_kind kind)
{
	const struct erratum *erratum;

	if (!bounds->terms[term].max && !bounds->terms[term].min)
		return;
	erratum = find_erratum(&m->guest->t->host->cpu, kind, m->event);
	if (erratum)
		test_used_erratum(m->guest->t, erratum);
}

static void note_allowances(const struct meter *m, const struct bounds *bounds)
{
	struct test_run *t = guest_test(m->guest);

	if (bounds->erratum)
		test_used_erratum(t, bounds->erratum);
	note_erratum(m, bounds, TERM_FAULTS, ERRATUM_EXCEPTION_COUNTS);
	note_erratum(m, bounds, TERM_FAR_BRANCHES, ERRATUM_FAR_COUNTS);
	for (int term = 0; term < NR_COUNT_TERMS; term++)
		if (allowance_name(bounds, term))
			test_record_allowance(
				t, allowance_name(bounds, term),
				max(bounds->terms[term].max, -bounds->terms[term].min));
}

static struct quantity count_from(const struct meter *m, struct quantity value)
{
	struct quantity base = QUANTITY(m->base), largest = QUANTITY(meter_max(m)), count;

	if (value.code) {
		base.code = scratch_printf(
			"(%s)",
			msr_value_code(m->guest, pmu_counter_msr(&m->guest->pmu, m->counter),
				       m->base));
		largest.code = reproducer_constant("COUNTER_MAX", largest.n);
	}
	count = m->base ? quantity_and(quantity_minus(value, base), largest) : value;
	return REPRODUCER_QUANTITY(count.n & meter_max(m), arch_events[m->event].unit, "count",
				   "%s", quantity_code(count));
}

/*
 * After a miscount, the suite may count the same loop with host perf and compare. That says nothing
 * about a counter other than the one that measured the loop, so reading another forgets the loop.
 */
static void note_reading(const struct meter *m, struct quantity value)
{
	struct test_run *t = guest_test(m->guest);

	t->try_state->loop_count = value.n;
	if (m->counter.bit != t->try_state->loop_counter && !test_has_verdict(t))
		t->try_state->blame_inputs.op = NULL;
}

/*
 * Returns whether the count could be low because the host had no hardware counter to spare.
 * An event that gets no hardware counter counts nothing, or loses its counter to one that starts
 * later. It has a new chance whenever KVM reprograms it: at each start, after a migration, and
 * after each instruction that KVM counts in software.
 */
static bool looks_starved(const struct meter *m, const struct work *mark)
{
	struct work work = tally_until(&m->tally, mark);
	const struct work *latest = &m->guest->at_last_enable, *began = &m->tally.began;
	uint64_t most = 1; /* that a starved counter shows; KVM counts the enabling WRMSR itself */

	if (m->nr_starts > 1 || m->first_vcpu != m->guest->vcpu ||
	    (m->event == EVENT_INSTRUCTIONS && (m->rings & IN_KERNEL)))
		return true;
	/* Add the instructions that exit, and those before another counter was last enabled. */
	for (int ring = 0; ring < NR_RINGS; ring++) {
		most += work.in[ring].entries;
		if (latest->in[ring].instructions > began->in[ring].instructions)
			most += latest->in[ring].instructions - began->in[ring].instructions;
	}
	return m->count.n <= most;
}

static void classify_miscount(const struct meter *m, const struct bounds *bounds,
			      const struct work *mark)
{
	struct test_run *t = guest_test(m->guest);

	/* Noise adds only to a counter that runs, and never turns one back. */
	if (!bounds->max || m->count.n > meter_max(m) / 2)
		test_failure_is_certain(t);
	else if (m->count.n < bounds->min && event_is_exact(m->event))
		test_failure_shows(t, looks_starved(m, mark) ? SYMPTOM_NOT_COUNTED :
							       SYMPTOM_UNDERCOUNT);
}

/*
 * An extra exit that came while the counter was stopped widens the bounds but adds no count, so it
 * could hide an excess. @exits_seen are those that surely came while the counter ran.
 */
static bool is_in_doubt(const struct meter *m, const struct bounds *bounds, uint64_t exits_seen)
{
	return m->count.n >
	       bounds->quiet_max + (bounds->erratum ? bounds->erratum->max * exits_seen : 0);
}

uint64_t meter_expect_step(struct meter *m, const struct step *read, const char *when)
{
	struct test_run *t = guest_test(m->guest);
	uint64_t exits_seen = meter_exits_seen(m);
	const struct work at_read = *work_before_latest_op(m->guest), *mark = &at_read;
	struct quantity value = observe_step(read);
	struct count_range due = meter_range_until(m, mark);
	const struct bounds *bounds = &due.numbers;
	char id[CHECK_ID_SIZE];

	meter_name_in_failures(m);
	note_allowances(m, bounds);
	note_reading(m, value);
	/* If the counter started at 0, too wide a value fails the main check, of the count, too. */
	if (m->base || value.n > meter_max(m))
		EXPECT_SETUP(t, "counter.width", IS_EXACTLY(quantity_and(value, ~meter_max(m)), 0),
			     TEXT("a value no wider than the counter %s", when),
			     TEXT("%#lx", value.n));

	m->count = count_from(m, value);
	stpcpy(stpcpy(id, "count."), arch_events[m->event].name);
	if (!EXPECT_COUNT(t, id, IS_BETWEEN(m->count, due.quantities.min, due.quantities.max),
			  describe_expected(m, bounds, when),
			  describe_error(m, bounds, m->count.n))) {
		/*
		 * These bounds include the exits that a retry adds. So if this is the try's first
		 * failure, the runner must not put it down to those exits.
		 */
		t->try_state->bounds_allow_for_added_exits |= t->try_state->latest_failure_was_kept;
		classify_miscount(m, bounds, mark);
		test_failure_value(t, "excess", excess(bounds, m->count.n));
		if (m->repeats)
			test_failure_value(t, "excess_each",
					   excess_each(m, excess(bounds, m->count.n)));
	}

	/* Ask for another try, unless the counter wrapped: its PMI adds an exit to every try. */
	if (is_in_doubt(m, bounds, exits_seen) && value.n >= m->base && !test_has_verdict(t))
		test_disturbed_by(t, COUNT_DISTURBED);
	return m->count.n;
}

struct quantity observe_counter(struct meter *m)
{
	struct quantity value = observe_msr(m->guest, pmu_counter_msr(&m->guest->pmu, m->counter));

	note_reading(m, value);
	return quantity_in(value, arch_events[m->event].unit);
}

uint64_t meter_expect(struct meter *m, const char *when)
{
	uint32_t msr = pmu_counter_msr(&m->guest->pmu, m->counter);

	/* A retry runs the queued steps first, to tell their extra exits from those of the read. */
	guest_run_to_locate_exits(m->guest);
	return meter_expect_step(m, expect_rdmsr(m->guest, msr, SUCCEEDS, NULL), when);
}

uint64_t meter_expect_and_zero(struct meter *m, const char *when)
{
	uint64_t count = meter_expect(m, when);

	meter_write(m, 0);
	return count;
}

struct quantity meter_status_bit(const struct meter *m, struct quantity status)
{
	return REPRODUCER_QUANTITY(status.n >> m->counter.bit & 1, "overflows", "overflowed",
				   "%s >> %u & 1", status.code ?: quantity_code(status),
				   m->counter.bit);
}

void meter_expect_status(struct meter *m, bool set, const char *when)
{
	struct test_run *t = guest_test(m->guest);
	uint64_t unused = pmu_counter_mask(&m->guest->pmu) & ~m->guest->counters_metered;
	struct quantity status;

	if (!pmu_has_global_ctrl(&m->guest->pmu))
		return;
	meter_name_in_failures(m);
	status = observe_msr(m->guest, pmu_global_status_msr(&m->guest->pmu));
	EXPECT_COUNT(t, "status.bit", IS_EXACTLY(meter_status_bit(m, status), set),
		     TEXT("the counter's status bit %s %s", set ? "set" : "clear", when),
		     set ? "clear" : "set");
	EXPECT_SETUP(t, "status.unused", IS_EXACTLY(quantity_and(status, unused), 0),
		     TEXT("no status bit of a counter that has never run %s", when),
		     TEXT("%#lx", status.n));
}
