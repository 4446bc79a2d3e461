/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest's account is the running total of the instructions, branches and VM entries that its
 * steps must cause. A step is a loop around an op, the few instructions that a test is about.
 */
#ifndef VPMU_ACCOUNT_H
#define VPMU_ACCOUNT_H

#include "vpmu/request.h"
#include "vpmu/work.h"

enum nesting_level {
	NESTING_L1,
	NESTING_L2,
};

/* All zeros is a guest that has run nothing, and is in ring 0 of L1. */
struct account {
	bool mediated;		 /* KVM's mediated vPMU is on */
	bool rdpmc_faults_first; /* a bad RDPMC raises #GP without an exit, as on AMD */
	enum nesting_level level;
	enum ring ring;

	struct work done;	 /* the total after the latest step */
	struct work mark;	 /* the total just before that step's op */
	uint64_t exits;		 /* VM exits that are certain */
	bool may_write_directly; /* that op is a WRMSR which a mediated vPMU need not intercept */
};

void account_add(struct account *account, const struct request *request);

/* A tally is the work done while one counter was enabled. The latest op started or stopped it. */
void tally_begin(struct tally *tally, const struct account *account);
void tally_end(struct tally *tally, const struct account *account);
/* Returns the counter's work up to the moment when the account's total was @mark. */
struct work tally_until(const struct tally *tally, const struct work *mark);

void bounds_add(struct bounds *sum, const struct bounds *more);
/* Writes "15" or "15 to 17" to @text, which has TEXT_SIZE bytes. */
const char *describe_bounds(char *text, const struct bounds *bounds);
/* Writes "12 from the loop, 3 from the steps around it"; or nothing, if there is only one part. */
const char *describe_sum(char *text, const struct bounds *bounds);
/* Returns the JSON key for how far the addend @term widens @bounds, or NULL if it does not. */
const char *allowance_name(const struct bounds *bounds, enum count_term term);

#endif
