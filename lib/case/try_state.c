// SPDX-License-Identifier: GPL-2.0-only
#include "case/try_state.h"

#include <stdlib.h>
#include <string.h>

#include "case/scratch.h"
#include "case/script.h"
#include "case/trace.h"

/* An SMI can come during the microcode of a VM entry too, which lasts about as long as these. */
#define INSTRUCTIONS_PER_TRANSITION 200

static struct test_run *current;
static struct exit_message unshared_words, *exit_message = &unshared_words;

uint64_t noise_opportunities(enum symptom symptom, const struct guest_activity *guest_activity)
{
	if (symptom == SYMPTOM_OVERCOUNT)
		return guest_activity->instructions +
		       INSTRUCTIONS_PER_TRANSITION * guest_activity->transitions;
	return symptom == SYMPTOM_LATE_PMI ? guest_activity->timed_pmis : 1;
}

void try_set_exit_message(struct exit_message *words)
{
	exit_message = words;
}

struct test_run *test_current(void)
{
	return current;
}

void test_is_at(const char *file, int line)
{
	exit_message->source = (struct source_line){ file, line };
}

struct source_line test_line(void)
{
	return exit_message->source;
}

void test_fail_if_cut_short(struct test_run *t, const struct failure *failure)
{
	(void)t;
	/* The process may be killed at any moment, even in the middle of this. */
	__atomic_store_n(&exit_message->has_failure, false, __ATOMIC_SEQ_CST);
	exit_message->failure = *failure;
	__atomic_store_n(&exit_message->has_failure, true, __ATOMIC_SEQ_CST);
}

bool test_has_time(const struct test_run *t)
{
	return monotonic_seconds() < t->try_state->half_time;
}

void try_start_over(struct test_run *t)
{
	struct try_state *try_state = t->try_state;
	struct case_result old = try_state->evidence;

	try_state->evidence = (struct case_result){ .discarded = old.discarded,
						    .nr_discarded = old.nr_discarded };
	old.discarded = NULL;
	old.nr_discarded = 0;
	case_result_free(&old);
	try_state->disturbance = NULL;
	try_state->nr_sites = 0;
	scratch_start_over();
	trace_start_over();
	script_start_over();
}

void try_begin(struct test_run *t, struct try_state *try_state)
{
	*try_state = (struct try_state){ .status = STATUS_PASS, .watched.bit = NR_COUNTER_BITS };
	t->try_state = try_state;
	current = t;
	try_start_over(t);
}

void try_withdraw_failure(struct test_run *t, struct failure *failure)
{
	*failure = t->try_state->failure;
	t->try_state->failure = (struct failure){ 0 };
	t->try_state->status = STATUS_PASS;
}

static char *text_or_null(const char *text)
{
	return *text ? xstrdup(text) : NULL;
}

char *source_text(struct source_line source)
{
	return source.file ? xasprintf("%s:%d", source.file, source.line) : NULL;
}

void result_set_failure(struct case_result *result, const struct failure *failure)
{
	result->crashed = failure->crashed;
	result->expected = text_or_null(failure->expected);
	result->observed = text_or_null(failure->observed);
	result->where = text_or_null(failure->where);
	result->check = text_or_null(failure->check);
	result->source = source_text(failure->source);
	result->nr_values = failure->nr_values;
	if (failure->nr_values)
		result->values = xcalloc(failure->nr_values, sizeof(*result->values));
	for (size_t i = 0; i < failure->nr_values; i++)
		result->values[i] = (struct named_value){ xstrdup(failure->values[i].name),
							  failure->values[i].value };
}

void test_discard(struct test_run *t, const struct failure *failure, const char *reason)
{
	struct case_result try = { 0 };

	result_set_failure(&try, failure);
	case_discard(&t->try_state->evidence, &try, reason);
	case_result_free(&try);
}

struct case_result try_end(struct test_run *t)
{
	struct try_state *try_state = t->try_state;
	struct case_result result = try_state->evidence;

	result.status = try_state->status;
	result.reason = text_or_null(try_state->reason);
	result.note = text_or_null(try_state->note);
	result.doubt = xstrdup(try_state->disturbance);
	result_set_failure(&result, &try_state->failure);
	result.blame_inputs = try_state->blame_inputs;
	result.blame_inputs.symptom = try_state->failure.symptom;
	result.blame_inputs.is_of_overflow = try_state->failure.is_of_overflow;
	result.checked = try_state->checks_only_absence ? CHECKED_ONLY_ABSENCE :
			 try_state->verified_a_count	? CHECKED_COUNTS :
							  CHECKED_INTERFACE;
	if (result.status == STATUS_ERROR && !result.source)
		result.source = source_text(try_state->error_source);
	free(try_state->sites);
	exit_message->has_failure = false;
	current = NULL;
	return result;
}
