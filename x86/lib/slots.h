/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of top-down slots share. docs/tested/slots.md says what a slot is. */
#ifndef VPMU_SLOTS_H
#define VPMU_SLOTS_H

#include "vpmu.h"

#define SLOTS_RULE	    RULE_SDM("Pre-defined Architectural Performance Events, Topdown Slots")
#define SLOTS_FIXED_COUNTER 3

/* How many slots a core has in a cycle. */
struct width {
	unsigned int least, most; /* equal where the model is known */
	bool shared;		  /* a sibling thread may own half of them */
};

struct width core_width(const struct cpu_model *cpu);

struct workload {
	const char *name; /* of the case */
	const char *when; /* completes "expected 1000 slots " */
	const struct op *op;
	uint64_t iterations;
	bool halts; /* between two runs of the op */
};

enum {
	WORKLOAD_RETIRE,
	WORKLOAD_STALL,
	WORKLOAD_HALT,
	NR_WORKLOADS
};

extern const struct workload workloads[NR_WORKLOADS];

/*
 * No two counters start at the same instant, and each start is an exit of unknown cost. So a
 * reference counter runs throughout, and is read just outside and just inside the others' window.
 */
struct bracket {
	struct meter reference;
	const struct step *outer_start, *inner_start, *inner_end;
	struct quantity inner, outer; /* the reference's counts, after bracket_close() */
};

/* Start the other counters after bracket_open(), and stop them before bracket_close(). */
void bracket_open(struct bracket *b, struct guest *g, struct counter c, enum event_id event);
void bracket_work(struct bracket *b, const struct workload *workload);
void bracket_close(struct bracket *b, const char *when);
/* Expects from @least to @most slots for each event of the reference. */
void expect_in_proportion(const struct bracket *b, struct quantity slots, double least, double most,
			  const char *when);

/* A GP counter that is not the case's own. */
struct counter spare_counter(const struct test_run *t);

#endif
