// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works out what a counter must show, and where it overflows. A meter drives the counter, and
 * m->tally holds the work (instructions, branches and exits) that the guest did while the counter
 * ran. Noise is what that work does not foretell: extra VM exits, planned exits that are missing,
 * PMIs and elapsed time. A mark is the guest's total work at some moment. An op is a few guest
 * instructions; the latest op is the one that was queued last.
 */
#include "vm/internal.h"

static struct noise meter_noise(const struct meter *m)
{
	struct noise now = vcpu_noise(m->guest->vcpu);

	return m->tally.has_counted ? noise_between(&m->noise_before, &now) : (struct noise){ 0 };
}

static struct bounds bounds_for(const struct meter *m, struct work work, struct noise noise,
				bool mediated)
{
	/* Only under the mediated vPMU can a WRMSR start or stop a counter with no VM exit. */
	if (!mediated)
		work.direct_starts = work.direct_stops = 0;
	return event_bounds(&m->guest->t->host->cpu, m->event, m->rings, &work, &noise);
}

/* Returns a variable for how much of one @kind of noise the counter has met. */
static const char *noise_in_reproducer(const struct meter *m, const char *kind)
{
	return REPRODUCER_VALUE("uint64_t", kind, "vcpu_noise(%s).%s - %s.%s",
				m->guest->vcpu_variable, kind, m->noise_variable, kind);
}

/* Appends "+ k * @variable" to the C expression of each limit, where k is @after minus @before. */
static void add_multiple(struct quantity_bounds *limits, const char *variable, struct bounds before,
			 struct bounds after)
{
	struct quantity *ends[] = { &limits->min, &limits->max };
	const int64_t factors[] = { (int64_t)(after.min - before.min),
				    (int64_t)(after.max - before.max) };

	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		int64_t size = labs(factors[i]);

		if (size)
			ends[i]->code = scratch_printf(
				"(%s %c %s%s)", quantity_code(*ends[i]), factors[i] < 0 ? '-' : '+',
				size == 1 ? "" : TEXT("%ld * ", size), variable);
	}
}

/*
 * A reproducer, the C program that repeats this case, meets noise of its own, so its limits are
 * expressions. The bounds are linear in each kind of noise: adding one unit of a kind shows its
 * factor, and no rule for bounds has to be written twice.
 */
static struct quantity_bounds limits_for_reproducer(const struct meter *m, struct work work,
						    const struct noise *noise)
{
	const struct noise none = { 0 }, a_pmi = { .pmis = 1 }, base = { .pmis = !!noise->pmis };
	const struct {
		const char *name;
		struct noise one_more;
	} kinds[] = { { "extra_exits", { .pmis = base.pmis, .extra_exits = 1 } },
		      { "missing_exits", { .pmis = base.pmis, .missing_exits = 1 } },
		      { "ticks", { .pmis = base.pmis, .ticks = 1 } } };
	bool mediated = m->guest->account.mediated;
	struct bounds quiet = bounds_for(m, work, none, false);
	struct bounds from = bounds_for(m, work, base, mediated);
	struct quantity_bounds limits = { QUANTITY(quiet.min), QUANTITY(quiet.max) };

	/* Time on the host decides the bounds of an event such as cycles. */
	reproducer.needs_several_tries |= !event_is_exact(m->event);
	add_multiple(&limits, "pmu_is_mediated()", quiet, bounds_for(m, work, none, true));
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		add_multiple(&limits, noise_in_reproducer(m, kinds[i].name), from,
			     bounds_for(m, work, kinds[i].one_more, mediated));
	if (!m->guest->routes_pmis)
		return limits;
	add_multiple(&limits, noise_in_reproducer(m, "pmis"), quiet,
		     bounds_for(m, work, a_pmi, false));
	add_multiple(&limits, noise_in_reproducer(m, "handler_writes"),
		     bounds_for(m, work, a_pmi, false),
		     bounds_for(m, work, (struct noise){ .pmis = 1, .handler_writes = 1 }, false));
	return limits;
}

struct count_range meter_range_until(const struct meter *m, const struct work *mark)
{
	struct work work = tally_until(&m->tally, mark);
	struct noise noise = meter_noise(m);
	struct count_range range = { .numbers = bounds_for(m, work, noise,
							   m->guest->account.mediated) };
	struct quantity_bounds *ends = &range.quantities;

	if (reproducer.is_recording && m->tally.has_counted)
		*ends = limits_for_reproducer(m, work, &noise);
	ends->min.n = range.numbers.min;
	ends->max.n = range.numbers.max;
	/* Add what the counter had counted before meter_switch() changed its settings. */
	ends->min = quantity_plus(ends->min, m->earlier.quantities.min);
	ends->max = quantity_plus(ends->max, m->earlier.quantities.max);
	bounds_add(&range.numbers, &m->earlier.numbers);
	return range;
}

/* The bounds end where the latest op begins: that op is typically a read or an exit to the VMM. */
struct quantity_bounds meter_limits(const struct meter *m)
{
	return meter_range_until(m, work_before_latest_op(m->guest)).quantities;
}

static bool counts_vm_entries(const struct meter *m)
{
	return find_erratum(&m->guest->t->host->cpu, ERRATUM_ENTRY_COUNTS, m->event);
}

/* Changes the queued step @write, so that the counter overflows on the latest op's @nth event. */
void meter_preset_to_overflow_at(struct meter *m, struct step *write, unsigned int nth)
{
	struct bounds before =
		bounds_for(m, tally_until(&m->tally, work_before_latest_op(m->guest)),
			   (struct noise){ 0 }, m->guest->account.mediated);
	const struct step_record *s;

	m->base = -(before.min + nth) & meter_max(m);
	s = change_step_value(write, m->base);
	if (s && reproducer.is_recording)
		reproducer_explain(
			s->queue_handle,
			"The counter sees %lu %s before %s, and overflows on number %lu.",
			before.min, arch_events[m->event].unit,
			case_steps[nr_case_steps - 1]->request.op->name, before.min + nth);
	m->guest->t->try_state->has_preset_counter =
		m->guest->t->try_state->has_edited_queued_step = true;
	reproducer.needs_several_tries |= counts_vm_entries(m);
}

/* A CPU that counts each VM entry overflows on an earlier instruction after an extra exit. */
bool meter_overflow_may_have_moved(const struct meter *m)
{
	struct noise noise = meter_noise(m);
	/* The PMI handler's WRMSRs exit after the overflow. With APICv, only LVTPC's must exit. */
	uint64_t of_handler =
		m->guest->t->host->apicv == SETTING_ON ? noise.pmis : noise.handler_writes;

	return counts_vm_entries(m) && noise.extra_exits > of_handler;
}
