// SPDX-License-Identifier: GPL-2.0-only
/* What a counter must show for some work. */
#include "case/account.h"

#include <sys/param.h>

/*
 * Limits that no x86 core comes near. They bound the events that are not exact, and are still
 * tight enough to tell each from zero and from instructions and branches.
 */
#define MAX_WIDTH		 16 /* slots, and instructions, in a cycle */
#define MIN_WIDTH		 2  /* a narrow core's slots, halved by a busy sibling */
#define MAX_CYCLES_PER_TICK	 8
#define MAX_CYCLES_PER_REF_CYCLE 256 /* a GP counter may follow a 24 MHz crystal */
#define MIN_CYCLES_PER_MISS	 20
#define MAX_REFERENCES_PER_MISS	 8 /* prefetches, and the flush itself */
/* After an exit the host may have evicted the guest's lines, translations and predictions. */
#define MAX_COLD_EVENTS 256

static struct bounds between(uint64_t min, uint64_t max)
{
	return (struct bounds){ .min = min, .max = max, .quiet_max = max };
}

static uint64_t most_from_pmis(bool branches, unsigned int rings, uint64_t delivery,
			       const struct noise *noise)
{
	/* The delivery and the IRET may each count, and in either ring. */
	uint64_t most = (MAX(delivery, 1) + 1) * noise->pmis;

	if (!(rings & IN_KERNEL))
		return most;
	if (branches)
		return most + noise->pmis * HANDLER_BRANCHES +
		       noise->handler_writes * HANDLER_WRITE_BRANCHES;
	return most + noise->pmis * HANDLER_INSTRUCTIONS +
	       noise->handler_writes * HANDLER_WRITE_INSTRUCTIONS;
}

static void add_term(struct bounds *bounds, enum count_term term, uint64_t min, uint64_t max)
{
	bounds->terms[term].min += (int64_t)min;
	bounds->terms[term].max += (int64_t)max;
	bounds->min += min;
	bounds->max += max;
	if (term != TERM_EXTRA_EXITS)
		bounds->quiet_max += max;
}

static void add_entries(struct bounds *bounds, uint64_t entries, const struct work *work,
			const struct noise *noise)
{
	const struct erratum *erratum = bounds->erratum;
	uint64_t certain = entries - MIN(entries, noise->missing_exits);

	add_term(bounds, TERM_ENTRIES, erratum->min * certain, erratum->max * entries);
	/* After a direct start comes an exit with no entry before it, and exits may count too. */
	add_term(bounds, TERM_ENTRIES, 0, (erratum->max - erratum->min) * work->direct_starts);
	add_term(bounds, TERM_EXTRA_EXITS, 0, erratum->max * noise->extra_exits);
}

static struct bounds delivery_bounds(const struct cpu_model *cpu, enum event_id event)
{
	const struct erratum *erratum = find_erratum(cpu, ERRATUM_EXCEPTION_COUNTS, event);

	if (erratum)
		return between(erratum->min, erratum->max);
	/* No manual says whether a delivery is a branch. */
	return between(0,
		       event == EVENT_BRANCHES && !cpu_is_measured(cpu, ERRATUM_EXCEPTION_COUNTS));
}

static struct bounds exact_bounds(const struct cpu_model *cpu, enum event_id event,
				  unsigned int rings, bool sees_all, const struct ring_work *seen,
				  const struct work *work, const struct noise *noise)
{
	bool branches = event == EVENT_BRANCHES;
	uint64_t in_loops = branches ? seen->loop_branches : seen->loop_instructions;
	uint64_t others = (branches ? seen->branches : seen->instructions) - in_loops;
	struct bounds bounds = { .erratum = find_erratum(cpu, ERRATUM_ENTRY_COUNTS, event) };
	const struct erratum *far = find_erratum(cpu, ERRATUM_FAR_COUNTS, event);
	struct bounds delivery = delivery_bounds(cpu, event);
	uint64_t most_faults = work->faults + work->possible_traps;

	add_term(&bounds, TERM_LOOPS, in_loops, in_loops);
	add_term(&bounds, TERM_OTHER_STEPS, others, others);
	if (sees_all)
		add_term(&bounds, TERM_OTHER_STEPS, work->crossings, work->crossings);
	else
		add_term(&bounds, TERM_CROSSINGS, 0, work->crossings);
	add_term(&bounds, TERM_FAULTS, sees_all ? delivery.min * work->faults : 0,
		 delivery.max * most_faults);
	if (!branches && (rings & IN_KERNEL))
		add_term(&bounds, TERM_DIRECT_WRITES, -work->direct_starts, work->direct_stops);
	/* KVM counts VMLAUNCH as a branch and VMRUN as an instruction. A CPU may count both. */
	if (branches != (cpu->vendor == VENDOR_INTEL) && (rings & IN_KERNEL))
		add_term(&bounds, TERM_NESTED_ENTRIES, 0, work->nested_entries);
	add_term(&bounds, TERM_PMIS, 0, most_from_pmis(branches, rings, delivery.max, noise));
	if (far)
		add_term(&bounds, TERM_FAR_BRANCHES, -MIN(far->loss * work->crossings, bounds.min),
			 far->max * (work->crossings + most_faults + noise->pmis));
	if (bounds.erratum)
		add_entries(&bounds, seen->entries, work, noise);
	return bounds;
}

static struct bounds inexact_bounds(enum event_id event, const struct ring_work *seen,
				    const struct noise *noise)
{
	uint64_t min_cycles =
		seen->instructions / MAX_WIDTH + seen->cache_misses * MIN_CYCLES_PER_MISS;
	uint64_t max_cycles = noise->ticks * MAX_CYCLES_PER_TICK;
	uint64_t max_slots = max_cycles * MAX_WIDTH;
	/* A branch may fuse with the instruction before it, and share its slot. */
	uint64_t operations = seen->instructions - seen->branches;
	uint64_t cold = (seen->entries + noise->extra_exits + 1) * MAX_COLD_EVENTS;

	switch (event) {
	case EVENT_CYCLES:
		return between(min_cycles, max_cycles);
	case EVENT_REF_CYCLES:
		return between(min_cycles / MAX_CYCLES_PER_REF_CYCLE, noise->ticks * 2);
	case EVENT_LLC_REFERENCES:
	case EVENT_LLC_MISSES:
		return between(seen->cache_misses / 2,
			       seen->cache_misses * MAX_REFERENCES_PER_MISS + cold);
	case EVENT_BRANCH_MISSES:
		return between(seen->coin_flips / 8, seen->coin_flips + seen->branches / 8 + cold);
	case EVENT_SLOTS:
		return between(MAX(operations, min_cycles * MIN_WIDTH), max_slots);
	case EVENT_RETIRING:
		return between(operations / 2, max_slots);
	case EVENT_BACKEND_BOUND:
		return between(seen->cache_misses, max_slots);
	case EVENT_BAD_SPECULATION:
	case EVENT_FRONTEND_BOUND:
		return between(seen->coin_flips / 8, max_slots);
	default:
		/* LBR inserts: no guest that counts them turns LBRs on. */
		return between(0, cold);
	}
}

struct bounds event_bounds_at(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			      unsigned int levels, const struct work *work,
			      const struct noise *noise)
{
	static const struct ring_work nothing;
	bool sees_all = rings == IN_BOTH_RINGS && levels == AT_EVERY_LEVEL;
	bool crossed = rings && work->crossings;
	struct ring_work seen = nothing;

	for (int level = 0; level < NR_NESTING_LEVELS; level++)
		for (int ring = 0; ring < NR_RINGS; ring++)
			if ((levels & (1u << level)) && (rings & (1u << ring)))
				ring_work_add_between(&seen, &nothing,
						      &work->in[WORK_PLACE(level, ring)]);
	if (!seen.instructions && !crossed && !((rings & IN_KERNEL) && noise->pmis))
		return between(0, 0);
	if (event_is_exact(event))
		return exact_bounds(cpu, event, rings, sees_all, &seen, work, noise);
	return inexact_bounds(event, &seen, noise);
}

struct bounds event_bounds(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			   const struct work *work, const struct noise *noise)
{
	return event_bounds_at(cpu, event, rings, AT_EVERY_LEVEL, work, noise);
}

void bounds_add(struct bounds *sum, const struct bounds *more)
{
	sum->min += more->min;
	sum->max += more->max;
	sum->quiet_max += more->quiet_max;
	sum->erratum = sum->erratum ?: more->erratum;
	for (int term = 0; term < NR_COUNT_TERMS; term++) {
		sum->terms[term].min += more->terms[term].min;
		sum->terms[term].max += more->terms[term].max;
	}
}
