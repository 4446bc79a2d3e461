// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a case start over on new guests, as it does to search for a shorter way to a failure. "Try"
 * is a noun in these names: one execution of a case. pool_end_case() gives back the case's VMs,
 * although here the case itself goes on.
 */
#include "case/try_state.h"
#include "vm/pool.h"

void test_start_over(struct test_run *t)
{
	/* The guests' queued work is in memory that try_start_over() frees, so it runs first. */
	pool_finish_steps();
	pool_end_case(t);
	try_start_over(t);
}

bool test_take_failure(struct test_run *t, struct failure *failure)
{
	pool_finish_steps();
	pool_end_case(t);
	if (t->try_state->status != STATUS_FAIL)
		return false;
	try_withdraw_failure(t, failure);
	return true;
}
