// SPDX-License-Identifier: GPL-2.0-only
#include "vpmu/meter.h"

#include <inttypes.h>

static const struct pmu *meter_pmu(const struct meter *m)
{
	return guest_pmu(m->guest);
}

static const struct cpu_model *meter_cpu(const struct meter *m)
{
	return &guest_test(m->guest)->host->cpu;
}

static uint64_t meter_max(const struct meter *m)
{
	return pmu_counter_max(meter_pmu(m), m->counter);
}

struct meter meter_new(struct guest *g, struct counter c, enum event_id event)
{
	struct meter m = { .guest = g, .counter = c, .event = event, .rings = IN_BOTH_RINGS };

	meter_write(&m, 0);
	return m;
}

struct meter test_meter(struct test_run *t)
{
	return meter_new(test_guest(t), t->counter, usual_event(t->counter));
}

uint64_t meter_code(const struct meter *m)
{
	return pmu_event_code(meter_pmu(m), m->event);
}

uint64_t meter_period(const struct meter *m)
{
	return meter_max(m) - m->base + 1;
}

void meter_began(struct meter *m)
{
	if (m->counting && m->has_counted)
		return;
	if (!m->has_counted)
		m->noise_before = guest_noise(m->guest);
	m->began = *guest_mark(m->guest);
	m->work.direct_starts += guest_wrote_directly(m->guest);
	m->counting = true;
	m->has_counted = true;
}

void meter_ended(struct meter *m)
{
	if (m->counting) {
		work_add_between(&m->work, &m->began, guest_mark(m->guest));
		m->work.direct_stops += guest_wrote_directly(m->guest);
	}
	m->counting = false;
}

void meter_written(struct meter *m, uint64_t value)
{
	m->base = value & meter_max(m);
	m->earlier = (struct bounds){ 0 };
	m->work = (struct work){ 0 };
	m->has_counted = false;
	if (m->counting)
		meter_began(m);
}

struct step *meter_write(struct meter *m, uint64_t value)
{
	struct step *step = guest_wrmsr(m->guest, pmu_counter_msr(meter_pmu(m), m->counter),
					value & meter_max(m));

	meter_written(m, value);
	return step;
}

struct step *meter_arm(struct meter *m, uint64_t events)
{
	return meter_write(m, -events);
}

static uint64_t fixed_field(const struct meter *m)
{
	return (m->rings & IN_KERNEL ? INTEL_FIXED_0_KERNEL : 0) |
	       (m->rings & IN_USER ? INTEL_FIXED_0_USER : 0) |
	       (m->interrupts ? INTEL_FIXED_0_ENABLE_PMI : 0);
}

static uint64_t selector(const struct meter *m)
{
	return meter_code(m) | m->modifiers |
	       (m->rings & IN_KERNEL ? ARCH_PERFMON_EVENTSEL_OS : 0) |
	       (m->rings & IN_USER ? ARCH_PERFMON_EVENTSEL_USR : 0) |
	       (m->interrupts ? ARCH_PERFMON_EVENTSEL_INT : 0) | ARCH_PERFMON_EVENTSEL_ENABLE;
}

void meter_enable_locally(struct meter *m, bool on)
{
	if (m->counter.fixed) {
		m->control = fixed_field(m);
		guest_set_fixed_field(m->guest, m->counter, on ? m->control : 0);
	} else {
		m->control = selector(m);
		guest_wrmsr(m->guest, pmu_selector_msr(meter_pmu(m), m->counter),
			    on ? m->control : m->control & ~ARCH_PERFMON_EVENTSEL_ENABLE);
	}
	test_watching(guest_test(m->guest), m->counter, m->control);
}

void meter_start(struct meter *m)
{
	if (!guest_globally_enabled(m->guest, m->counter))
		guest_set_global_enable(m->guest, m->counter, true);
	meter_enable_locally(m, true);
	if (!m->denied)
		meter_began(m);
}

void meter_stop(struct meter *m)
{
	meter_enable_locally(m, false);
	meter_ended(m);
}

void meter_measure(struct meter *m, const struct op *op, uint64_t iterations)
{
	meter_start(m);
	guest_do(m->guest, op, iterations);
	meter_stop(m);
}

static struct work work_until(const struct meter *m, const struct work *mark)
{
	struct work work = m->work;

	if (m->counting)
		work_add_between(&work, &m->began, mark);
	return work;
}

static struct noise noise_so_far(const struct meter *m)
{
	struct noise now = guest_noise(m->guest);

	return m->has_counted ? noise_between(&m->noise_before, &now) : (struct noise){ 0 };
}

static struct bounds bounds_until(const struct meter *m, const struct work *mark)
{
	struct work work = work_until(m, mark);
	struct noise noise = noise_so_far(m);
	struct bounds bounds = event_bounds(meter_cpu(m), m->event, m->rings, &work, &noise);

	bounds.min += m->earlier.min;
	bounds.max += m->earlier.max;
	bounds.quiet_max += m->earlier.quiet_max;
	return bounds;
}

/* Runs the guest, since the noise under the old settings is known only then. */
void meter_switch(struct meter *m, enum event_id event, unsigned int rings)
{
	struct meter old = *m;
	struct work at_switch;

	m->event = event;
	m->rings = rings;
	m->work = (struct work){ 0 };
	m->counting = false;
	meter_enable_locally(m, true);
	at_switch = *guest_mark(m->guest);
	if (!m->denied && guest_globally_enabled(m->guest, m->counter))
		meter_began(m);
	guest_run(m->guest);
	m->earlier = bounds_until(&old, &at_switch);
}

struct bounds meter_bounds(const struct meter *m)
{
	return bounds_until(m, guest_mark(m->guest));
}

static const char *describe_bounds(char *text, const struct bounds *bounds)
{
	if (bounds->min == bounds->max)
		return format_text(text, "%" PRIu64, bounds->min);
	return format_text(text, "%" PRIu64 " to %" PRIu64, bounds->min, bounds->max);
}

static const char *describe_error(char *text, const struct meter *m, const struct bounds *bounds,
				  uint64_t count)
{
	bool over = count > bounds->max;
	uint64_t error = over ? count - bounds->quiet_max : bounds->min - count;
	const char *way = over ? "many" : "few";

	if (count > meter_max(m) / 2)
		return format_text(text, "the counter went from %#" PRIx64 " back to %#" PRIx64,
				   m->base, (m->base + count) & meter_max(m));
	if (!count || !bounds->max || !event_is_exact(m->event))
		return format_text(text, "%" PRIu64, count);
	if (m->repeats && error >= m->repeats / 2)
		return format_text(text, "%" PRIu64 ", about %" PRIu64 " too %s each time", count,
				   (error + m->repeats / 2) / m->repeats, way);
	return format_text(text, "%" PRIu64 ", which is %" PRIu64 " too %s", count, error, way);
}

static uint64_t judge(struct meter *m, uint64_t value, const struct work *mark, const char *when)
{
	struct test_run *t = guest_test(m->guest);
	struct bounds bounds = bounds_until(m, mark);
	uint64_t count = (value - m->base) & meter_max(m);
	char range[TEXT_SIZE], error[TEXT_SIZE];

	test_watching(t, m->counter, m->control);
	if (bounds.erratum)
		test_used_erratum(t, bounds.erratum);
	EXPECT(t, value <= meter_max(m), TEXT("a value no wider than the counter %s", when),
	       TEXT("%#" PRIx64, value));
	if (!test_check(t, count >= bounds.min && count <= bounds.max))
		(count < bounds.min ? test_fail_short :
				      test_fail)(t,
						 TEXT("%s %s %s", describe_bounds(range, &bounds),
						      arch_events[m->event].unit, when),
						 describe_error(error, m, &bounds, count));

	/* Extra exits may account for the excess, or may hide a small one. An overflow is one too.
	 */
	if (count > bounds.quiet_max && count <= bounds.max && value >= m->base &&
	    !test_has_verdict(t))
		test_disturbed(t);
	return count;
}

uint64_t meter_read(struct meter *m)
{
	return guest_rdmsr(m->guest, pmu_counter_msr(meter_pmu(m), m->counter));
}

uint64_t meter_expect_step(struct meter *m, const struct step *read, const char *when)
{
	struct work mark = *guest_mark(m->guest);

	guest_run(m->guest);
	return judge(m, step_value(read), &mark, when);
}

uint64_t meter_expect(struct meter *m, const char *when)
{
	uint32_t msr = pmu_counter_msr(meter_pmu(m), m->counter);

	return meter_expect_step(m, expect_rdmsr(m->guest, msr, SUCCEEDS, NULL), when);
}

uint64_t meter_expect_and_zero(struct meter *m, const char *when)
{
	uint64_t count = meter_expect(m, when);

	meter_write(m, 0);
	return count;
}

void meter_expect_status(struct meter *m, bool set, const char *when)
{
	struct test_run *t = guest_test(m->guest);
	uint64_t status;

	if (!pmu_has_global_ctrl(meter_pmu(m)))
		return;
	status = guest_rdmsr(m->guest, pmu_global_status_msr(meter_pmu(m)));
	if (!test_check(t, !!(status & BIT64(m->counter.bit)) == set))
		(set ? test_fail_short : test_fail)(
			t, TEXT("the counter's status bit %s %s", set ? "set" : "clear", when),
			set ? "clear" : "set");
}

void meter_aim(struct meter *m, struct step *write, unsigned int nth)
{
	struct work work = work_until(m, guest_mark(m->guest));
	struct bounds before =
		event_bounds(meter_cpu(m), m->event, m->rings, &work, &(struct noise){ 0 });

	m->base = -(before.min + nth) & meter_max(m);
	step_set_value(write, m->base);
}

bool meter_aim_in_doubt(const struct meter *m)
{
	return find_erratum(meter_cpu(m), ERRATUM_ENTRY_COUNTS, m->event) &&
	       noise_so_far(m).extra_exits;
}
