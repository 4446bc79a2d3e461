/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of last branch records share: a known run of branches, and how to judge it. */
#ifndef VPMU_X86_LBR_H
#define VPMU_X86_LBR_H

#include "vpmu.h"

#define LBR_RULE      RULE_SDM("Last Branch, Call Stack, Interrupt, and Exception Recording")
#define AMD_LBR_RULE  RULE_AMD("Last Branch Record Virtualization")
#define RESTS_ON_LBRS "the CPU's last branch records"

#define MAY_DROP_RECORDS "KVM may drop stopped records at a context switch"

/* Some formats keep flags and cycles above an address. */
#define ADDRESS_BITS LOW_BITS(48)

/* Each set bit of LBR_SELECT keeps some branches out. */
#define LBR_KERNEL     BIT64(0)
#define LBR_USER       BIT64(1)
#define LBR_JCC	       BIT64(2)
#define LBR_REL_CALL   BIT64(3)
#define LBR_IND_CALL   BIT64(4)
#define LBR_RETURN     BIT64(5)
#define LBR_IND_JMP    BIT64(6)
#define LBR_REL_JMP    BIT64(7)
#define LBR_FAR	       BIT64(8)
#define LBR_CALL_STACK BIT64(9)
#define LBR_ANY_KIND   BITS(8, 2)
/* KVM keeps the records for as long as DEBUGCTL records. With this, none is added meanwhile. */
#define LBR_NOTHING BITS(8, 0)

/* A run has one taken branch of each kind. Each is in a cell of code, and goes to the next. */
enum cell {
	CELL_JCC,
	CELL_REL_CALL,
	CELL_RETURN,
	CELL_IND_CALL,
	CELL_IND_JMP,
	CELL_FAR,
	CELL_REL_JMP,
	NR_CELLS
};

#define CELL_SIZE      32
#define BRANCH_IN_CELL 24

/* For a case that needs no LBRs. Where KVM offers none, its pass is no test of them. */
void lbr_say_if_absent(struct test_run *t);

/* These queue a run, whose step gives the address of its first cell. */
const struct step *run_branches(struct guest *g);
/* Writes @before to @msr just before the first branch, and @after just after the last. */
const struct step *run_branches_between(struct guest *g, uint32_t msr, uint32_t before,
					uint32_t after, unsigned int times);
struct quantity branch_source(const struct step *run, enum cell cell);
struct quantity branch_target(const struct step *run, enum cell cell);

/* Runs the queue with the host's DEBUGCTL.BTF set. Gives 0, or the errno of why it cannot be. */
int guest_run_under_debugger(struct guest *g);

/* The rest is Intel's. */

/* The case's PMU, with LBRs. */
struct pmu pmu_config_with_lbrs(const struct test_run *t);
unsigned int lbr_depth(const struct guest *g);

/* A record has a register in each range. These are their first; not every format has the third. */
#define MAX_LBR_RANGES 3
extern const uint32_t lbr_ranges[MAX_LBR_RANGES];
unsigned int lbr_nr_ranges(const struct guest *g);

/* Sets DEBUGCTL and then LBR_NOTHING, with no branch in between. */
void lbr_take(struct guest *g, uint64_t debugctl);
/* A new guest that has done so, with DEBUGCTLMSR_LBR. */
struct guest *lbr_guest(struct test_run *t);
/* A run, so many @times, that is recorded as far as @select lets it be. */
const struct step *lbr_record(struct guest *g, uint64_t select, unsigned int times);

/* Expects that branch of @run in the record that is @age older than the top of the stack. */
void expect_record(struct guest *g, unsigned int age, const struct step *run, enum cell cell);
/* Expects every record that is at least @age old to be empty. */
void expect_no_records(struct guest *g, unsigned int age, const char *why);
/* Expects just what such runs leave in an empty stack. */
void expect_run(struct guest *g, const struct step *run, uint64_t select, unsigned int times);
/* The address in the register at @first that belongs to the record of that @age. */
struct quantity observe_record(struct guest *g, uint32_t first, unsigned int age);

#endif
