// SPDX-License-Identifier: GPL-2.0-only
#include "vpmu/work.h"

#include <sys/param.h>

#include "vpmu/abi.h"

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

static void add_ring(struct ring_work *sum, const struct ring_work *from,
		     const struct ring_work *to)
{
	sum->instructions += to->instructions - from->instructions;
	sum->branches += to->branches - from->branches;
	sum->entries += to->entries - from->entries;
	sum->cache_misses += to->cache_misses - from->cache_misses;
	sum->coin_flips += to->coin_flips - from->coin_flips;
}

void work_add_between(struct work *sum, const struct work *from, const struct work *to)
{
	for (int ring = 0; ring < NR_RINGS; ring++)
		add_ring(&sum->in[ring], &from->in[ring], &to->in[ring]);
	sum->crossings += to->crossings - from->crossings;
	sum->faults += to->faults - from->faults;
}

struct noise noise_between(const struct noise *from, const struct noise *to)
{
	return (struct noise){
		.extra_exits = to->extra_exits - from->extra_exits,
		.missing_exits = to->missing_exits - from->missing_exits,
		.pmis = to->pmis - from->pmis,
		.handler_writes = to->handler_writes - from->handler_writes,
		.ticks = to->ticks - from->ticks,
	};
}

static struct bounds between(uint64_t min, uint64_t max)
{
	return (struct bounds){ .min = min, .max = max, .quiet_max = max };
}

static uint64_t most_from_pmis(bool branches, unsigned int rings, const struct noise *noise)
{
	/* The delivery and the IRET may each count, and in either ring. */
	uint64_t most = 2 * noise->pmis;

	if (!(rings & IN_KERNEL))
		return most;
	if (branches)
		return most + noise->pmis * HANDLER_BRANCHES +
		       noise->handler_writes * HANDLER_WRITE_BRANCHES;
	return most + noise->pmis * HANDLER_INSTRUCTIONS +
	       noise->handler_writes * HANDLER_WRITE_INSTRUCTIONS;
}

static struct bounds exact_bounds(const struct cpu_model *cpu, enum event_id event,
				  unsigned int rings, const struct ring_work *seen,
				  const struct work *work, const struct noise *noise)
{
	bool branches = event == EVENT_BRANCHES;
	uint64_t retired = branches ? seen->branches : seen->instructions;
	struct bounds bounds = between(retired, retired + work->crossings);

	if (rings == IN_BOTH_RINGS)
		bounds.min += work->crossings;
	if (branches) {
		bounds.max += work->faults;
	} else if (rings & IN_KERNEL) {
		bounds.min -= work->direct_starts;
		bounds.max += work->direct_stops;
	}
	bounds.max += most_from_pmis(branches, rings, noise);
	bounds.quiet_max = bounds.max;

	bounds.erratum = find_erratum(cpu, ERRATUM_ENTRY_COUNTS, event);
	if (bounds.erratum) {
		uint64_t certain = seen->entries - MIN(seen->entries, noise->missing_exits);

		bounds.min += bounds.erratum->min * certain;
		bounds.quiet_max += bounds.erratum->max * seen->entries;
		/* After a direct start comes an exit with no entry before it, and exits may count
		 * too. */
		bounds.quiet_max +=
			(bounds.erratum->max - bounds.erratum->min) * work->direct_starts;
		bounds.max = bounds.quiet_max + bounds.erratum->max * noise->extra_exits;
	}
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
		/* LBR inserts: no guest of this suite turns LBRs on. */
		return between(0, cold);
	}
}

struct bounds event_bounds(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			   const struct work *work, const struct noise *noise)
{
	static const struct ring_work nothing;
	struct ring_work seen = nothing;
	bool crossed = rings && work->crossings;

	for (int ring = 0; ring < NR_RINGS; ring++)
		if (rings & (1u << ring))
			add_ring(&seen, &nothing, &work->in[ring]);
	if (!seen.instructions && !crossed && !((rings & IN_KERNEL) && noise->pmis))
		return between(0, 0);
	if (event_is_exact(event))
		return exact_bounds(cpu, event, rings, &seen, work, noise);
	return inexact_bounds(event, &seen, noise);
}
