// SPDX-License-Identifier: GPL-2.0-only
/*
 * Computes the least and the most that a counter may show for a guest's work, and puts that into
 * words. Instructions and branches are exact, but for the terms below. Other events are not.
 *
 * A guest's work is a list of steps, each a loop around a few instructions. An erratum here is
 * either from the suite's table, or was measured on this host with perf before the cases ran.
 */
#include "case/account.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "vpmu/util.h"

/*
 * Limits that no x86 core comes near. They bound the events that are not exact, and are still
 * tight enough to tell each from zero and from instructions and branches.
 */
#define MAX_WIDTH		 16  /* slots, and instructions, in a cycle */
#define MIN_WIDTH		 2   /* a narrow core's slots, halved by a busy sibling */
#define MAX_CYCLES_PER_TICK	 8   /* core cycles in one tick of the TSC */
#define MAX_CYCLES_PER_REF_CYCLE 256 /* a GP counter may follow a 24 MHz crystal */
#define MIN_CYCLES_PER_MISS	 20
#define MAX_REFERENCES_PER_MISS	 8 /* prefetches, and the CLFLUSH that causes the miss */
/* After an exit the host may have evicted the guest's lines, translations and predictions. */
#define MAX_COLD_EVENTS 256

static const struct {
	const char *allowance; /* the term's name in a saved result */
	const char *words;
} terms[NR_COUNT_TERMS] = {
	[TERM_LOOPS] = { NULL, "from the loop" },
	[TERM_OTHER_STEPS] = { NULL, "from the steps around it" },
	[TERM_CROSSINGS] = { "crossings", "from crossing rings" },
	[TERM_FAULTS] = { "faults", "from delivering faults" },
	[TERM_DIRECT_WRITES] = { "direct-writes", "from WRMSRs that need not exit" },
	[TERM_PMIS] = { "pmi-handler", "from the PMI handler" },
	[TERM_ENTRIES] = { NULL, "from VM entries" }, /* the erratum gives it its name */
	[TERM_EXTRA_EXITS] = { "extra-exits", "from exits that no step caused" },
	[TERM_FAR_BRANCHES] = { "far-branches", "from miscounted far branches" },
	[TERM_NESTED_ENTRIES] = { "nested-entries", "from entering L2" },
};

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
	/* ->quiet_max is the maximum for a host that never interrupted the guest. */
	if (term != TERM_EXTRA_EXITS)
		bounds->quiet_max += max;
}

static void add_entries(struct bounds *bounds, uint64_t entries, const struct work *work,
			const struct noise *noise)
{
	const struct erratum *erratum = bounds->erratum;
	/* Missing exits were expected, but KVM's statistics show that they never came. */
	uint64_t certain = entries - MIN(entries, noise->missing_exits);

	add_term(bounds, TERM_ENTRIES, erratum->min * certain, erratum->max * entries);
	/*
	 * The part of the erratum that varies (max - min) may be counted at the exit. A counter
	 * that a passed-through WRMSR starts sees one more exit than it sees entries.
	 */
	add_term(bounds, TERM_ENTRIES, 0, (erratum->max - erratum->min) * work->direct_starts);
	add_term(bounds, TERM_EXTRA_EXITS, 0, erratum->max * noise->extra_exits);
}

static struct bounds delivery_bounds(const struct cpu_model *cpu, enum event_id event)
{
	const struct erratum *erratum = find_erratum(cpu, ERRATUM_EXCEPTION_COUNTS, event);

	if (erratum)
		return between(erratum->min, erratum->max);
	/*
	 * No manual says whether a delivery is a branch. Allow it, unless a measurement with host
	 * perf on this CPU found none.
	 */
	return between(0, event == EVENT_BRANCHES &&
				  !bias_was_measured(cpu, ERRATUM_EXCEPTION_COUNTS));
}

static struct bounds exact_bounds(const struct cpu_model *cpu, enum event_id event,
				  unsigned int rings, const struct ring_work *seen,
				  const struct work *work, const struct noise *noise)
{
	bool branches = event == EVENT_BRANCHES, sees_all = rings == IN_BOTH_RINGS;
	uint64_t in_loops = branches ? seen->loop_branches : seen->loop_instructions;
	uint64_t others = (branches ? seen->branches : seen->instructions) - in_loops;
	struct bounds bounds = { .erratum = find_erratum(cpu, ERRATUM_ENTRY_COUNTS, event) };
	const struct erratum *far = find_erratum(cpu, ERRATUM_FAR_COUNTS, event);
	struct bounds delivery = delivery_bounds(cpu, event);
	uint64_t most_faults = work->faults + work->possible_traps; /* single-step #DBs may come */

	add_term(&bounds, TERM_LOOPS, in_loops, in_loops);
	add_term(&bounds, TERM_OTHER_STEPS, others, others);
	/* A crossing is a branch to the other ring. Either of the two rings may count it. */
	if (sees_all)
		add_term(&bounds, TERM_OTHER_STEPS, work->crossings, work->crossings);
	else
		add_term(&bounds, TERM_CROSSINGS, 0, work->crossings);
	add_term(&bounds, TERM_FAULTS, sees_all ? delivery.min * work->faults : 0,
		 delivery.max * most_faults);
	/* A WRMSR that starts or stops the counter with no exit may or may not count itself. */
	if (!branches && (rings & IN_KERNEL))
		add_term(&bounds, TERM_DIRECT_WRITES, -work->direct_starts, work->direct_stops);
	/* KVM counts VMLAUNCH as a branch and VMRUN as an instruction. A CPU may count both. */
	if (branches != (cpu->vendor == VENDOR_INTEL) && (rings & IN_KERNEL))
		add_term(&bounds, TERM_NESTED_ENTRIES, 0, work->nested_entries);
	add_term(&bounds, TERM_PMIS, 0, most_from_pmis(branches, rings, delivery.max, noise));
	if (far) /* each far branch may lose up to far->loss counts, or add up to far->max */
		add_term(&bounds, TERM_FAR_BRANCHES, -MIN(far->loss * work->crossings, bounds.min),
			 far->max * (work->crossings + most_faults + noise->pmis));
	/*
	 * If an exit, such as a nested page fault, interrupts the delivery of an INT or an
	 * exception, KVM has the CPU deliver it again. A CPU that counts deliveries may count that
	 * one too.
	 */
	if (bounds.erratum && (work->crossings || most_faults))
		add_term(&bounds, TERM_EXTRA_EXITS, 0, delivery.max * noise->extra_exits);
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

	/* Each divisor and factor here is a generous margin, and not an architectural value. */
	switch (event) {
	case EVENT_CYCLES:
		return between(min_cycles, max_cycles);
	case EVENT_REF_CYCLES:
		return between(min_cycles / MAX_CYCLES_PER_REF_CYCLE, noise->ticks * 2);
	case EVENT_LLC_REFERENCES:
	case EVENT_LLC_MISSES:
		return between(seen->cache_misses / 2,
			       seen->cache_misses * MAX_REFERENCES_PER_MISS + cold);
	case EVENT_BRANCH_MISSES: /* a coin flip is a branch that goes a random way */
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

struct bounds event_bounds(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			   const struct work *work, const struct noise *noise)
{
	struct ring_work seen = work_in_rings(work, rings);

	if (!seen.instructions && !(rings && work->crossings) &&
	    !((rings & IN_KERNEL) && noise->pmis))
		return between(0, 0);
	if (event_is_exact(event))
		return exact_bounds(cpu, event, rings, &seen, work, noise);
	return inexact_bounds(event, &seen, noise);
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

const char *allowance_name(const struct bounds *bounds, enum count_term term)
{
	return term == TERM_ENTRIES && bounds->erratum ? bounds->erratum->name :
							 terms[term].allowance;
}

const char *describe_bounds(char *text, const struct bounds *bounds)
{
	if (bounds->min == bounds->max)
		return format_text(text, "%" PRId64, (int64_t)bounds->min);
	return format_text(text, "%" PRId64 " to %" PRId64, (int64_t)bounds->min,
			   (int64_t)bounds->max);
}

const char *describe_sum(char *text, const struct bounds *bounds)
{
	unsigned int count = 0;
	int64_t total = 0;

	*text = '\0';
	for (int term = 0; term < NR_COUNT_TERMS; term++) {
		int64_t min = bounds->terms[term].min, max = bounds->terms[term].max;
		bool no_loop = term == TERM_OTHER_STEPS && !count;
		size_t used = strlen(text);
		char range[TEXT_SIZE];

		if (!min && !max)
			continue;
		snprintf(text + used, TEXT_SIZE - used, "%s%s %s", count++ ? ", " : "",
			 describe_bounds(range, &(struct bounds){ .min = min, .max = max }),
			 no_loop ? "from steps outside any loop" : terms[term].words);
		total += max;
	}
	/* Time spent on an inexact event, such as cycles, adds to the bounds but to no term. */
	if (count < 2 || total != (int64_t)bounds->max)
		*text = '\0';
	return text;
}
