// SPDX-License-Identifier: GPL-2.0-only
/*
 * Arithmetic on quantities. Besides its number, a quantity may have .code: a C expression by which
 * a reproducer, the standalone program that repeats a case, works the number out again.
 */
#include "vpmu/quantity.h"

#include <string.h>

#include "case/reproducer.h"
#include "case/scratch.h"

/* A smaller number is probably a count, and is written in decimal. A larger one is in hex. */
#define LARGEST_DECIMAL 1000000

static const char *operand(struct quantity q)
{
	int64_t n = (int64_t)q.n;

	if (q.code)
		return q.code;
	if (n == INT64_MAX)
		return "INT64_MAX";
	if (n > -LARGEST_DECIMAL && n < LARGEST_DECIMAL)
		return scratch_printf("%ld", n);
	return scratch_printf("%#lx", q.n);
}

const char *quantity_code(struct quantity q)
{
	const char *code = operand(q);

	return *code == '(' ? scratch_printf("%.*s", (int)strlen(code) - 2, code + 1) : code;
}

static uint64_t calculate(uint64_t a, char symbol, uint64_t b)
{
	switch (symbol) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b ? a / b : 0;
	default:
		return a & b;
	}
}

struct quantity quantity_combine(struct quantity a, char symbol, struct quantity b)
{
	struct quantity result = { calculate(a.n, symbol, b.n), a.unit ?: b.unit, a.code };
	bool changes_nothing = !b.code && symbol != '&' && b.n == (symbol == '*' || symbol == '/');

	if ((a.code || b.code) && !changes_nothing)
		result.code = scratch_printf("(%s %c %s)", operand(a), symbol, operand(b));
	return result;
}

struct quantity quantity_least(struct quantity a, struct quantity b)
{
	struct quantity result = { a.n < b.n ? a.n : b.n, a.unit ?: b.unit, NULL };

	if (!a.code && a.n == INT64_MAX)
		return b;
	if (a.code || b.code)
		result.code = scratch_printf("least(%s, %s)", quantity_code(a), quantity_code(b));
	return result;
}
