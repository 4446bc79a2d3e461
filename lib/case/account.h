/* SPDX-License-Identifier: GPL-2.0-only */
/* The account: steps go in, and what must retire comes out. It needs no VM. */
#ifndef VPMU_ACCOUNT_H
#define VPMU_ACCOUNT_H

#include "vpmu/request.h"
#include "vpmu/work.h"

/* Starts as all zeros, in ring 0 of L1. */
struct account {
	bool mediated;
	bool rdpmc_faults_first; /* before its intercept, as on AMD */
	enum nesting_level level;
	enum ring ring;

	/* Running totals: after the latest step, and just before its op. */
	struct work done, mark;
	uint64_t exits; /* those that are certain */
	/* The latest step is a WRMSR that a mediated vPMU need not intercept. */
	bool may_write_directly;
};

void account_add(struct account *account, const struct request *request);

void ring_work_add_between(struct ring_work *sum, const struct ring_work *from,
			   const struct ring_work *to);

/* The counter started or stopped at the latest step's op. Neither minds being told twice. */
void tally_begin(struct tally *tally, const struct account *account);
void tally_end(struct tally *tally, const struct account *account);
/* What it had watched at the account's @mark. Its direct writes are those that may be. */
struct work tally_until(const struct tally *tally, const struct work *mark);

/* event_bounds(), for a counter that sees only the nesting levels in the mask @levels. */
struct bounds event_bounds_at(const struct cpu_model *cpu, enum event_id event, unsigned int rings,
			      unsigned int levels, const struct work *work,
			      const struct noise *noise);
void bounds_add(struct bounds *sum, const struct bounds *more);

/* Each of these fills @text, of TEXT_SIZE. "15", or "15 to 17". */
const char *describe_bounds(char *text, const struct bounds *bounds);
/* "12 from the loop, 3 from the steps around it"; empty where that would say nothing more. */
const char *describe_sum(char *text, const struct bounds *bounds);
/* In results. NULL for a term that is no allowance. */
const char *allowance_name(const struct bounds *bounds, enum count_term term);

#endif
