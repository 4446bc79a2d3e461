// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "events/sweep/agreement.h"
#include "vpmu/util.h"

#define ITERATIONS 2048

static void three_rounds_follow_the_documented_rule(void **state)
{
	static const struct {
		uint64_t host[3], guest, extra_exits;
		enum agreement_kind kind;
		bool is_conclusive;
	} rows[] = {
		{ { 0, 0, 0 }, 0, 0, NOT_TRIGGERED, true },
		{ { 255, 255, 255 }, 0, 0, NOT_TRIGGERED, true },
		{ { 0, 0, 9000 }, 0, 0, NOT_TRIGGERED, false },
		{ { 256, 256, 256 }, 0, 0, ONLY_ON_HOST, false },
		{ { 0, 0, 0 }, 256, 0, NOT_TRIGGERED, true },
		{ { 0, 0, 0 }, 257, 0, ONLY_IN_GUEST, false },
		{ { 0, 0, 0 }, 512, 1, NOT_TRIGGERED, true },
		{ { 1600, 1600, 1600 }, 1499, 9, GUEST_TOO_LOW, false },
		{ { 1600, 1600, 1600 }, 1500, 0, AGREES, true },
		{ { 1600, 1600, 1600 }, 1956, 0, AGREES, true },
		{ { 1600, 1600, 1600 }, 1957, 0, GUEST_TOO_HIGH, false },
		{ { 3200, 1600, 2000 }, 5256, 0, AGREES, false },
		{ { 3200, 1600, 2000 }, 5257, 0, GUEST_TOO_HIGH, false },
		{ { 1600, 90000, 2000 }, 399, 0, GUEST_TOO_LOW, false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct rounds rounds = { .count = 3, .iterations = ITERATIONS };
		struct agreement a;

		for (unsigned int n = 0; n < rounds.count; n++) {
			rounds.host[n] = rows[i].host[n];
			rounds.guest[n] = rows[i].guest;
			rounds.extra_exits[n] = rows[i].extra_exits;
		}
		a = judge_rounds(&rounds);
		if (a.kind != rows[i].kind || a.is_conclusive != rows[i].is_conclusive)
			fail_msg("row %zu: kind %d, conclusive %d", i, a.kind, a.is_conclusive);
	}
}

static void one_odd_round_neither_hides_nor_makes_a_disagreement(void **state)
{
	struct rounds rounds = { .count = MAX_ROUNDS, .iterations = ITERATIONS };

	(void)state;
	for (unsigned int n = 0; n < rounds.count; n++)
		rounds.host[n] = rounds.guest[n] = 5000;
	rounds.guest[0] = 90000;
	assert_int_equal(judge_rounds(&rounds).kind, AGREES);

	for (unsigned int n = 0; n < rounds.count; n++)
		rounds.guest[n] = 10000;
	rounds.host[0] = 90000;
	rounds.extra_exits[0] = 1000;
	assert_int_equal(judge_rounds(&rounds).kind, GUEST_TOO_HIGH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(three_rounds_follow_the_documented_rule),
		cmocka_unit_test(one_odd_round_neither_hides_nor_makes_a_disagreement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
