/* SPDX-License-Identifier: GPL-2.0-only */
/* One try at one case: its verdict so far, and the evidence. A process has one at a time. */
#ifndef VPMU_TRY_STATE_H
#define VPMU_TRY_STATE_H

#include "host/contention.h"
#include "results/result.h"
#include "vpmu/test.h"

/* Later ones are dropped, unless they fail. */
#define MAX_MEASUREMENTS 1000

/* An id, on one line of source. */
struct check_site {
	const char *id;
	struct source_line source;
	unsigned int number; /* among the sites of that id, from 1 */
	unsigned int uses;
};

/* Shared with the runner, which needs it if the case hangs or its process dies. */
struct exit_message {
	struct source_line source;
	bool has_failure;
	struct failure failure;
};

/* What a try's guests did. Noise grows with it. */
struct guest_activity {
	uint64_t instructions;
	uint64_t transitions; /* VM exits, faults, ring changes and PMIs */
	uint64_t pmis;
	uint64_t timed_pmis; /* those whose position was checked */
};

/* In the units of a struct rate. */
uint64_t noise_opportunities(enum symptom symptom, const struct guest_activity *guest_activity);

struct try_state {
	enum status status;
	struct failure failure;
	char reason[TEXT_SIZE], note[TEXT_SIZE];
	struct case_result evidence; /* only its measurements, allowances and discarded failures */
	const char *disturbance;
	bool checks_only_absence, verified_a_count;
	bool needs_exact_overflow; /* at one instruction, so that any overcount can spoil all that
				    * follows
				    */
	bool watches_preemptions, was_preempted; /* of a vCPU, inside KVM_RUN */
	bool has_armed; /* a counter, so that it is nearer to the wrap than to 0 */
	bool has_changed_step;
	bool failed_by_account; /* the bounds that it missed allow for any exit to the VMM */
	bool splits_runs;	/* see guest_run_to_locate_exits() */
	struct guest_activity guest_activity;
	struct counter_demand counter_demand;
	struct blame_inputs blame_inputs;
	unsigned int loop_counter; /* the bit of the counter that the clues' loop ran under */
	uint64_t loop_count;	   /* as last read from that counter */
	double half_time;

	/* The rest is private to lib/verdict. */
	unsigned int nr_checks;
	bool check_failed;	    /* the latest */
	bool disturbance_failed_it; /* it came between a check and the failure of that check */
	bool failure_takes_values;
	struct check_site site; /* of the latest check */
	struct check_site *sites;
	size_t nr_sites;
	struct counter watched;
	uint64_t watched_control;
	struct source_line error_source;
};

void try_set_exit_message(struct exit_message *words);

void try_begin(struct test_run *t, struct try_state *try_state);
/* Forgets the evidence so far, but for discarded failures. */
void try_start_over(struct test_run *t);
/* Moves the attempt's failure to @failure. It then stands as if it had passed so far. */
void try_withdraw_failure(struct test_run *t, struct failure *failure);
/* Returns the verdict and its evidence, for the caller to free. */
struct case_result try_end(struct test_run *t);

void result_set_failure(struct case_result *result, const struct failure *failure);
/* "x86/count.c:44", for the caller to free; NULL for no line. */
char *source_text(struct source_line source);

struct test_run *test_current(void);
struct source_line test_line(void);
/* Counts a check that test_compare() did not make. */
void test_count_check(struct test_run *t, bool met);
struct check_site *test_find_site(struct test_run *t, const char *id, struct source_line source);
/* "pmi.count" for an id's first line of source, then "pmi.count#2". */
void check_site_name(const struct check_site *site, char name[CHECK_ID_SIZE]);

/* A failure of the check @id, on the current line. */
struct failure failure_of(const char *id, const char *expected, const char *observed);
/* @control may be NULL, and @c no counter. */
void failure_set_where(struct failure *failure, struct counter c, const uint64_t *control);
void test_ran_on(struct test_run *t, int cpu);
/* A guest has these counters enabled at once. */
void test_needs_counters(struct test_run *t, const struct counter_demand *counter_demand);

#endif
