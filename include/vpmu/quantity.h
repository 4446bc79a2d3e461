/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A quantity is a number that a test has observed, with its unit. A check on a quantity that has a
 * unit is saved in the results as a measurement. A quantity also carries the C expression that
 * produced it, so that a reproducer (a standalone program that repeats the case) can work it out
 * again from its own run. So do arithmetic with the macros below, and not on .n.
 */
#ifndef VPMU_QUANTITY_H
#define VPMU_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

struct quantity {
	uint64_t n;
	const char *unit; /* such as "branches"; NULL for a register's bits or an errno */
	const char *code; /* private: a C expression, while a reproducer is being recorded */
};

static inline struct quantity quantity_of_number(uint64_t n)
{
	return (struct quantity){ .n = n };
}

static inline struct quantity quantity_itself(struct quantity q)
{
	return q;
}

/* This macro, and all those below, take either a quantity or a plain number. */
/* clang-format off */
#define QUANTITY(x) _Generic((x), struct quantity: quantity_itself, default: quantity_of_number)(x)
/* clang-format on */

/* @symbol is one of + - * / &. The result has the unit of @a, or else of @b. */
struct quantity quantity_combine(struct quantity a, char symbol, struct quantity b);

#define quantity_plus(a, b)  quantity_combine(QUANTITY(a), '+', QUANTITY(b))
#define quantity_minus(a, b) quantity_combine(QUANTITY(a), '-', QUANTITY(b))
#define quantity_times(a, b) quantity_combine(QUANTITY(a), '*', QUANTITY(b))
#define quantity_over(a, b)  quantity_combine(QUANTITY(a), '/', QUANTITY(b))
#define quantity_and(a, b)   quantity_combine(QUANTITY(a), '&', QUANTITY(b))

/* Returns the lesser of two counts. */
struct quantity quantity_least(struct quantity a, struct quantity b);

/* Returns @q with another unit. */
static inline struct quantity quantity_in(struct quantity q, const char *unit)
{
	q.unit = unit;
	return q;
}

/* A value must lie from @min to @max inclusive, or with @outside must not. All three are signed. */
struct quantity_range {
	struct quantity value, min, max;
	bool outside;
};

#define IS_BETWEEN(value, min, max) \
	((struct quantity_range){ QUANTITY(value), QUANTITY(min), QUANTITY(max), false })
#define IS_OUTSIDE(value, min, max) \
	((struct quantity_range){ QUANTITY(value), QUANTITY(min), QUANTITY(max), true })
#define IS_EXACTLY(value, n)  quantity_exactly(QUANTITY(value), QUANTITY(n))
#define IS_AT_LEAST(value, n) IS_BETWEEN(value, n, INT64_MAX)
#define IS_AT_MOST(value, n)  IS_BETWEEN(value, 0, n)
/* A reproducer cannot work a plain condition out again, so a case that uses this has none. */
#define IS_TRUE(condition) IS_EXACTLY(!!(condition), 1)

static inline struct quantity_range quantity_exactly(struct quantity value, struct quantity n)
{
	return IS_BETWEEN(value, n, n);
}

#endif
