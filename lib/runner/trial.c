// SPDX-License-Identifier: GPL-2.0-only
/* Trials within one try, for a case that narrows a failure down. */
#include "case/try_state.h"
#include "vm/pool.h"

void test_begin_trial(struct test_run *t)
{
	/* Steps that are still queued live in the memory that the new trial takes over. */
	pool_finish_steps();
	pool_end_case(t);
	try_start_over(t);
}

bool test_end_trial(struct test_run *t, struct failure *failure)
{
	pool_finish_steps();
	pool_end_case(t);
	if (t->try_state->status != STATUS_FAIL)
		return false;
	try_withdraw_failure(t, failure);
	return true;
}
