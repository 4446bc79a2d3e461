/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a guest executed, and the bounds on what a counter must therefore show. A guest runs only
 * steps, each a loop around a few instructions, so the suite can add up its work in advance.
 */
#ifndef VPMU_WORK_H
#define VPMU_WORK_H

#include "vpmu/errata.h"

enum ring {
	RING_KERNEL,
	RING_USER,
	NR_RINGS
};

#define IN_KERNEL     (1u << RING_KERNEL)
#define IN_USER	      (1u << RING_USER)
#define IN_BOTH_RINGS (IN_KERNEL | IN_USER)

/* This and the next two structs may hold only uint64_t, so that one loop can subtract them. */
struct ring_work {
	uint64_t instructions, branches;
	uint64_t loop_instructions, loop_branches; /* the part of those in steps that repeat */
	uint64_t entries;      /* VM entries, one after each instruction that exits */
	uint64_t cache_misses; /* caused on purpose */
	uint64_t coin_flips;   /* branches that go a random way, so that half are mispredicted */
};

/* What is known before the guest runs. */
struct work {
	struct ring_work in[NR_RINGS];
	uint64_t crossings;	 /* branches to the other ring; either ring may count them */
	uint64_t faults;	 /* and traps. Each is a delivery and an IRET */
	uint64_t possible_traps; /* #DBs that may come, in code that can set the trap flag */
	uint64_t nested_entries; /* VMLAUNCH, VMRESUME and VMRUN */
	/* WRMSRs that may start or stop the counter with no exit. No manual says if they count. */
	uint64_t direct_starts, direct_stops;
};

/* What is known only after the guest has run. */
struct noise {
	uint64_t extra_exits;	/* that no step caused: host interrupts and page faults */
	uint64_t missing_exits; /* expected, but KVM let the guest reach the register directly */
	uint64_t pmis;
	uint64_t handler_writes; /* WRMSRs that the guest's PMI handler made */
	uint64_t ticks;		 /* of the host's TSC, from before the work until after it */
};

/* The parts that add up to an exact count. bounds.c has the words for each. */
enum count_term {
	TERM_LOOPS,
	TERM_OTHER_STEPS,
	TERM_CROSSINGS,
	TERM_FAULTS,
	TERM_DIRECT_WRITES,
	TERM_PMIS,
	TERM_ENTRIES,
	TERM_EXTRA_EXITS,
	TERM_FAR_BRANCHES,
	TERM_NESTED_ENTRIES,
	NR_COUNT_TERMS
};

struct bounds {
	uint64_t min, max;
	uint64_t quiet_max;	       /* what max would be, had there been no extra exits */
	const struct erratum *erratum; /* the one that makes VM entries count, if any */
	struct {
		int64_t min, max;
	} terms[NR_COUNT_TERMS]; /* all 0 for an event with no exact count, such as cycles */
};

/* The work that a guest did while one counter was enabled, over all the times that it was. */
struct tally {
	bool counting;
	bool has_counted;  /* it has been started since it was last written */
	struct work work;  /* up to the latest stop */
	struct work began; /* the guest's running total at the latest start */
};

/* Adds to @sum the difference between two running totals. */
void work_add_between(struct work *sum, const struct work *from, const struct work *to);
struct noise noise_between(const struct noise *from, const struct noise *to);
/* @rings is a mask of IN_KERNEL and IN_USER. */
struct ring_work work_in_rings(const struct work *work, unsigned int rings);
struct bounds event_bounds(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			   const struct work *work, const struct noise *noise);

#endif
