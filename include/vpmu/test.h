/* SPDX-License-Identifier: GPL-2.0-only */
/* How a test describes itself. docs/developing/development.md is the guide. */
#ifndef VPMU_TEST_H
#define VPMU_TEST_H

#include "vpmu/host.h"
#include "vpmu/rules.h"
#include "vpmu/verdict.h"

/* A test has a case for each of these counters of the host. */
enum counter_scope {
	NO_COUNTER,
	EACH_COUNTER,
	EACH_GP_COUNTER,
	EACH_FIXED_COUNTER,
	EACH_INSTRUCTION_COUNTER, /* those that can count instructions: GP counters, and fixed 0 */
};

/* What a case cannot do without. The runner skips it, or fails it if KVM ought to have that. */
enum need {
	NEEDS_FORCED_EMULATION = 1 << 0,
	NEEDS_GLOBAL_CTRL = 1 << 1,
	NEEDS_FILTER = 1 << 2,
	NEEDS_MASKED_FILTER = 1 << 3,
	NEEDS_PMU_DISABLE = 1 << 4,
	NEEDS_CORE_MSRS = 1 << 5,
	NEEDS_EXACT_OVERFLOW = 1 << 6, /* an overflow on one chosen instruction */
	NEEDS_CAPABILITIES = 1 << 7,
	NEEDS_NO_GUEST = 1 << 8, /* runs even if KVM offers no PMU at all */
	NEEDS_NO_PMU = 1 << 9,	 /* runs only where KVM cannot or must not offer one */
	NEEDS_NESTED = 1 << 10,
	NEEDS_MEDIATED = 1 << 11,
	NEEDS_TO_RUN_ALONE = 1 << 12, /* "run --jobs" runs no other test beside it */
	NEEDS_LBR = 1 << 13,	      /* Intel's stack, or AMD's one record */
	NEEDS_PEBS = 1 << 14,
	/* It could disturb the host or another VM, so it needs --intrusive or to be named. */
	NEEDS_INTRUSIVE = 1 << 15,
};

/* The first member of each row in a test's table of variants. */
struct variant {
	const char *name;
	enum vendor vendor;
	unsigned int needs;
	enum counter_scope counters; /* if not the test's */
};

struct variants {
	const void *rows;
	size_t count, row_size;
};

#define VARIANTS(table)                                    \
	{                                                  \
		table, COUNT_OF(table), sizeof((table)[0]) \
	}

struct planner;
struct test_run;

struct test {
	const char *name;	   /* area.behaviour */
	const char *proves;	   /* one plain sentence */
	const char *rule;	   /* where that is laid down */
	const char *similar_fixes; /* kernel commits that fixed bugs of this kind, one a line */
	enum vendor vendor;
	unsigned int needs;
	bool per_cpu; /* "run --cpus" repeats it on each CPU */

	/* Cases are named NAME[.VARIANT][.COUNTER]. */
	struct variants variants;
	enum counter_scope counters;
	/* Or, where variants depend on the hardware, this calls plan_variant() for each. */
	void (*plan)(struct planner *planner, const struct pmu *hardware, bool thorough);

	void (*run)(struct test_run *t);
	const char *aimed_at; /* the functions of KVM in which a bug would fail it */
	/* Hardware besides the counters that its verdict rests on, so that blame cannot be told. */
	const char *rests_on;
};

struct test_entry {
	const struct test *test;
	struct source_line source;
};

/* Registers a test, through the linker: VPMU_TEST(id) = { .name = ... }; */
#define VPMU_TEST(id)                                                                            \
	static const struct test id##_test;                                                      \
	static const struct test_entry id##_test_entry = { &id##_test, { __FILE__, __LINE__ } }; \
	static const struct test_entry *const id##_test_link                                     \
		__attribute__((used, section("vpmu_tests"))) = &id##_test_entry;                 \
	static const struct test id##_test

/* What sets a case apart from the rest of its test. */
struct case_args {
	const void *row;       /* of the table of variants */
	struct pmu pmu_config; /* a PMU for a VMM to describe */
	uint64_t number;
	const char *event; /* for the reports' grid of events and counters */
	unsigned int needs;
	enum counter_scope counters; /* if not the test's */
};

void plan_variant(struct planner *planner, const struct case_args *args, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* One case, on one counter. @variant may be NULL. */
void plan_variant_on(struct planner *planner, const struct case_args *args, struct counter c,
		     const char *variant);

struct try_state;

struct test_run {
	const struct host *host;
	struct pmu pmu; /* host_usual_vpmu() */
	struct counter counter;
	struct case_args args;
	uint64_t seed;
	bool thorough;
	bool may_intrude;	     /* it may disturb the host or another VM */
	struct try_state *try_state; /* private */
};

/* Skips or fails the case, as for a need, and returns false if KVM does not offer @event. */
bool test_require_event(struct test_run *t, enum event_id event);
/* The same for a counter, and for NEEDS_EXACT_OVERFLOW. */
bool test_require_counter(struct test_run *t, struct counter c);
bool test_require_exact_overflow(struct test_run *t);
/* How many GP counters the host leaves this thread, as far as can be told. */
unsigned int test_free_counters(struct test_run *t);
/* Blocks the case, and returns false, if the host's own events hold a GP counter. */
bool test_require_free_counters(struct test_run *t);

/*
 * For a case that runs trials to narrow a failure down. Its measurements, its trace and its
 * reproducer are those of the last trial that it began.
 */
void test_begin_trial(struct test_run *t);
/*
 * Ends all the case's guests and, if it has failed, moves that to @failure and returns true. The
 * case then stands as if it had passed so far.
 */
bool test_end_trial(struct test_run *t, struct failure *failure);
/* Whether more than half of the case's time is left. */
bool test_has_time(const struct test_run *t);
/* Makes @failure the verdict should the case run out of time, or its process die. */
void test_fail_if_cut_short(struct test_run *t, const struct failure *failure);
/* Keeps a failure that is not to be the verdict. */
void test_discard(struct test_run *t, const struct failure *failure, const char *reason);

#endif
