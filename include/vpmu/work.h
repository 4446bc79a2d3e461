/* SPDX-License-Identifier: GPL-2.0-only */
/* What a guest did, and what a counter that watched it must therefore show. */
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

/* The guest itself, and a guest of its own. */
enum nesting_level {
	NESTING_L1,
	NESTING_L2,
	NR_NESTING_LEVELS
};

#define AT_EVERY_LEVEL ((1u << NR_NESTING_LEVELS) - 1)

/* A ring at a level. L1's are the rings themselves. */
#define WORK_PLACE(level, ring) ((level)*NR_RINGS + (ring))
#define NR_WORK_PLACES		(NR_NESTING_LEVELS * NR_RINGS)

struct ring_work {
	uint64_t instructions, branches;
	uint64_t entries;		   /* one after each instruction that exits */
	uint64_t cache_misses, coin_flips; /* provoked on purpose */
	uint64_t loop_instructions,
		loop_branches; /* the part that is of loops, not of single steps */
};

/* Known from the guest's program, before it runs. */
struct work {
	struct ring_work in[NR_WORK_PLACES];
	uint64_t crossings; /* branches to another ring; either side may count them */
	uint64_t faults;    /* and traps. Each is a delivery and an IRET */
	/* WRMSRs that start or stop the count with no exit. No manual says whether they count. */
	uint64_t direct_starts, direct_stops;
	uint64_t possible_traps; /* of ops that may single-step, and do not give their .traps */
	uint64_t nested_entries; /* each is certainly an instruction, or a branch, but not both */
};

/* Known only afterwards. */
struct noise {
	uint64_t extra_exits;	/* host interrupts and page faults, by KVM's own statistics */
	uint64_t missing_exits; /* where KVM lets a guest reach a register directly */
	uint64_t pmis, handler_writes;
	uint64_t ticks; /* of the host's TSC, from before the work until after it */
};

/* What an exact count is the sum of. All but the first two are allowances. */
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
	const struct erratum *erratum; /* if one moved them */
	struct {
		int64_t min, max;
	} terms[NR_COUNT_TERMS]; /* all 0 for an event that is not exact */
};

/* The work that one counter has watched, over all the times that it ran. */
struct tally {
	bool counting, has_counted;
	struct work work, began;
};

/* Adds to @sum the work between two running totals. */
void work_add_between(struct work *sum, const struct work *from, const struct work *to);
struct noise noise_between(const struct noise *from, const struct noise *to);

/* For a counter of @rings at every level. */
struct bounds event_bounds(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			   const struct work *work, const struct noise *noise);

#endif
