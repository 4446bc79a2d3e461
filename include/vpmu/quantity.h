/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A quantity is a number that remembers how it was come by. An expectation on quantities can be
 * kept as a measurement, and checked again by a reproducer, where the numbers are different.
 */
#ifndef VPMU_QUANTITY_H
#define VPMU_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

struct quantity {
	uint64_t n;
	const char *unit; /* of a count, "branches"; NULL for a register's bits or an errno */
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

/* Takes a quantity or a plain number. So do all the macros below. */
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

/* The lesser of two counts. */
struct quantity quantity_least(struct quantity a, struct quantity b);

static inline struct quantity quantity_in(struct quantity q, const char *unit)
{
	q.unit = unit;
	return q;
}

/* The three are compared as signed numbers, and the range includes both ends. */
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
/* For what only the suite can work out. A case that relies on it has no reproducer. */
#define IS_TRUE(condition) IS_EXACTLY(!!(condition), 1)

static inline struct quantity_range quantity_exactly(struct quantity value, struct quantity n)
{
	return IS_BETWEEN(value, n, n);
}

#endif
