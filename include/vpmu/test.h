/* SPDX-License-Identifier: GPL-2.0-only */
/* How a test describes itself, and how it gives a verdict. docs/development.md is the guide. */
#ifndef VPMU_TEST_H
#define VPMU_TEST_H

#include "vpmu/host.h"
#include "vpmu/util.h"

/* A test has a case for each of these counters of the host. */
enum counter_scope {
	NO_COUNTER,
	EACH_COUNTER,
	EACH_GP_COUNTER,
	EACH_FIXED_COUNTER,
	EACH_EXACT_COUNTER, /* those that can count instructions: GP counters, and fixed 0 */
};

/* What a case cannot do without. The runner skips it, or fails it if KVM ought to have that. */
enum need {
	NEEDS_FORCED_EMULATION = 1 << 0,
	NEEDS_GLOBAL_CTRL = 1 << 1,
	NEEDS_FILTER = 1 << 2,
	NEEDS_MASKED_FILTER = 1 << 3,
	NEEDS_PMU_DISABLE = 1 << 4,
	NEEDS_CORE_MSRS = 1 << 5,
	NEEDS_EXACT_AIM = 1 << 6, /* an overflow on one chosen instruction */
	NEEDS_CAPABILITIES = 1 << 7,
	NEEDS_NO_GUEST = 1 << 8, /* runs even if KVM offers no PMU at all */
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
	const char *name;   /* area.behaviour */
	const char *proves; /* one plain sentence */
	const char *rule;   /* where that is laid down */
	const char *like;   /* kernel commits that fixed bugs of this kind, one a line */
	enum vendor vendor;
	unsigned int needs;
	bool per_cpu; /* "run --cpus" repeats it on each CPU */

	/* Cases are named NAME[.VARIANT][.COUNTER]. */
	struct variants variants;
	enum counter_scope counters;
	/* Or, where variants depend on the hardware, this calls plan_variant() for each. */
	void (*plan)(struct planner *planner, const struct pmu *hardware, bool thorough);

	void (*run)(struct test_run *t);
};

/* Registers a test, through the linker: VPMU_TEST(id) = { .name = ... }; */
#define VPMU_TEST(id)                                                      \
	static const struct test id##_test;                                \
	static const struct test *const id##_test_entry                    \
		__attribute__((used, section("vpmu_tests"))) = &id##_test; \
	static const struct test id##_test

#define RULE_SDM(section)  "Intel SDM volume 3, " section
#define RULE_ARCH(section) RULE_SDM(section) "; AMD APM volume 2, Performance Monitoring Counters"
#define RULE_APM	   "AMD APM volume 2, Performance Monitoring Counters"
#define RULE_API(section)  "Documentation/virt/kvm/api.rst, " section
#define RULE_KVM(policy)   "KVM's own policy: " policy
#define FILTER_RULE	   RULE_API("KVM_SET_PMU_EVENT_FILTER")
#define ISOLATION_RULE	   RULE_KVM("a guest's counters count only while that guest runs")

/* What sets a case apart from the rest of its test. */
struct case_args {
	const void *row;  /* of the table of variants */
	struct pmu shape; /* a PMU for a VMM to describe */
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

struct attempt;

struct test_run {
	const struct host *host;
	struct pmu pmu; /* host_usual_vpmu() */
	struct counter counter;
	struct case_args args;
	uint64_t seed;
	bool thorough;
	struct attempt *attempt; /* the runner's */
};

#define TEXT_SIZE 400

/* A formatted string that lasts until the end of the enclosing block. */
#define TEXT(...) format_text((char[TEXT_SIZE]){ 0 }, __VA_ARGS__)
const char *format_text(char *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * A case's verdict is its first failed expectation. It need not return early: whatever it does
 * after that is harmless. One that checks nothing is an error.
 */
#define EXPECT(t, ok, expected, observed)                 \
	do {                                              \
		if (!test_check(t, ok))                   \
			test_fail(t, expected, observed); \
	} while (0)

/* Records that something was checked, and returns @ok. */
bool test_check(struct test_run *t, bool ok);
void test_fail(struct test_run *t, const char *expected, const char *observed);
/* For a failure that a lack of hardware counters could explain. The runner looks for evidence. */
void test_fail_short(struct test_run *t, const char *expected, const char *observed);
/* The guest died. No known issue hides this. */
void test_fail_crashed(struct test_run *t, const char *expected, const char *observed);
bool test_has_verdict(const struct test_run *t);

/* Only for what the host lacks, never for how KVM behaves. The case then returns. */
void test_skip(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
/* Skips or fails the case, as for a need, and returns false if KVM does not offer @event. */
bool test_require_event(struct test_run *t, enum event_id event);
/* The same for a counter, and for NEEDS_EXACT_AIM. */
bool test_require_counter(struct test_run *t, struct counter c);
bool test_require_exact_aim(struct test_run *t);
/* The host's own use of the PMU starved the case, as host_find_contention() has shown. */
void test_blocked(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
/* The suite itself could not do its part. */
void test_error(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
/* A measurement worth keeping. */
void test_note(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
void test_used_erratum(struct test_run *t, const struct erratum *erratum);
/* Names the counter in a failure. */
void test_watching(struct test_run *t, struct counter c, uint64_t control);
/* The host got in the way of a sharp verdict: try again, a few times. The last verdict stands. */
void test_disturbed(struct test_run *t);

/* Runs @body with this thread, and any that it starts, tied to the CPU that it is on. */
void test_on_one_cpu(struct test_run *t, void (*body)(struct test_run *t));

#define OBSERVED_SIZE 2000

struct failure {
	char expected[TEXT_SIZE], observed[OBSERVED_SIZE];
	bool is_short, crashed;
};

/*
 * For a case that runs trials to narrow a failure down. Ends all its guests and, if it has failed,
 * moves that to @failure and returns true. The case then stands as if it had passed so far.
 */
bool test_end_trial(struct test_run *t, struct failure *failure);
void test_fail_with(struct test_run *t, const struct failure *failure);

#endif
