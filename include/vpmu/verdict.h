/* SPDX-License-Identifier: GPL-2.0-only */
/* How a case gives its verdict, and the evidence for it. */
#ifndef VPMU_TEST_VERDICT_H
#define VPMU_TEST_VERDICT_H

#include "vpmu/errata.h"
#include "vpmu/quantity.h"
#include "vpmu/symptom.h"
#include "vpmu/util.h"

struct test_run;

struct expectation {
	const char *id;
	struct quantity_range range;
	bool needs_counters;
	bool is_setup; /* it can fail the case, but is not what the case is about */
};

/*
 * Expects a quantity in a range, such as IS_EXACTLY(count, 0), and returns whether it is. One with
 * a unit is kept as a measurement. @id names the check in results and known issues, so it must
 * never change. @expected and @observed are worked out only when they are needed; an @observed of
 * NULL is the value in decimal.
 *
 * A case's verdict is its first failed expectation. It need not return early: whatever it does
 * after that is harmless. One that checks nothing is an error.
 */
#define EXPECT_THAT(t, id, range, expected, observed) \
	EXPECTATION(t, expected, observed, id, range, false, false)
/* The same, where the host's use of the hardware counters could explain too small a value. */
#define EXPECT_COUNT(t, id, range, expected, observed) \
	EXPECTATION(t, expected, observed, id, range, true, false)
/* The same, for what only sets the scene. A case that has no other check is an error. */
#define EXPECT_SETUP(t, id, range, expected, observed) \
	EXPECTATION(t, expected, observed, id, range, false, true)

#define EXPECTATION(t, expected, observed, ...)                                              \
	({                                                                                   \
		const struct expectation expectation_ = { __VA_ARGS__ };                     \
		bool met_ = test_compare(t, &expectation_);                                  \
                                                                                             \
		if (!met_ || test_is_recorded())                                             \
			test_describe(t, &expectation_, expected, met_ ? NULL : (observed)); \
		met_;                                                                        \
	})

/* The two halves of those, and whether a trace or a reproducer wants the words for a pass. */
bool test_compare(struct test_run *t, const struct expectation *e);
void test_describe(struct test_run *t, const struct expectation *e, const char *expected,
		   const char *observed);
bool test_is_recorded(void);

/* Adds a number to the failure just given, for known issues to match. @name must be a literal. */
void test_failure_value(struct test_run *t, const char *name, uint64_t value);
/* Says that no noise could explain the failure just given. */
void test_failure_is_certain(struct test_run *t);
/* Says what is wrong in it, where the unit and the side of the range do not tell. */
void test_failure_shows(struct test_run *t, enum symptom symptom);
/* Of a failed case: @counters count nothing. The host must hold as many to be the excuse. */
void test_failure_counts_nothing_on(struct test_run *t, unsigned int counters);
/* Keeps a measurement that no expectation bounds. */
void test_measure(struct test_run *t, const char *name, struct quantity value);
/* The same for several samples of one thing, which it sorts. It keeps their median and range. */
void test_measure_samples(struct test_run *t, const char *name, const char *unit, int64_t *samples,
			  size_t count);

bool test_has_verdict(const struct test_run *t);

/* Only for what the host lacks, never for how KVM behaves. The case then returns. */
void test_skip(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
/* The host's own use of the PMU starved the case, as host perf has shown. */
void test_blocked(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
/* The suite itself could not do its part. */
void test_error(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);
/* The feature is not offered, and the case checks just that. Its pass does not test the feature. */
void test_checks_only_absence(struct test_run *t);
/* A remark for people. */
void test_note(struct test_run *t, const char *format, ...) PRINTF_LIKE(2, 3);

/* Says that a bound was moved by up to @events, for the reason @name. */
void test_allowed(struct test_run *t, const char *name, uint64_t events);
void test_used_erratum(struct test_run *t, const struct erratum *erratum);
/* Names the counter in a failure. */
void test_set_counter_under_test(struct test_run *t, struct counter c, uint64_t control);
/*
 * The case has seen the host get in the way of the verdict so far, by @cause, a literal. It is
 * tried again, a few times. The last verdict stands, and the result says if that is still in doubt.
 */
void test_disturbed_by(struct test_run *t, const char *cause);
/* For a case that no straight-line program could follow. @why completes "has no reproducer: ". */
void test_has_no_reproducer(const char *why);

struct source_line {
	const char *file;
	int line;
};

/* The macros of lines.h call this. */
void test_is_at(const char *file, int line);

#define OBSERVED_SIZE	   2000
#define CHECK_ID_SIZE	   80
#define MAX_FAILURE_VALUES 8

struct failure {
	char expected[TEXT_SIZE], observed[OBSERVED_SIZE];
	enum symptom symptom;
	bool is_of_overflow;	   /* it is about a PMI or a status bit, and not a count */
	bool crashed;		   /* the guest died, which no known issue hides */
	bool has_repeated;	   /* the case has itself seen it come several times in a row */
	unsigned int not_counting; /* counters, if the case saw several that count nothing */
	char check[CHECK_ID_SIZE], where[96];
	struct source_line source;
	struct {
		const char *name;
		uint64_t value;
	} values[MAX_FAILURE_VALUES];
	unsigned int nr_values;
};

void test_fail_with(struct test_run *t, const struct failure *failure);

#endif
