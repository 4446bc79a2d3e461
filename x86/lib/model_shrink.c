// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shrinks a failing sequence of PMU actions to the shortest one that fails the same check, by
 * playing it again on new guests with parts left out. A failure in such a replay is taken aside,
 * and does not yet fail the case.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

/* A failure must come again this many times in a row before it is shrunk. */
#define CONFIRMATIONS 5

/* Which failures of a shorter sequence count as the failure that is being shrunk. */
enum accepted_failure {
	SAME_CHECK,
	ANY_CHECK
};

struct search {
	struct test_run *t;
	struct sequence shortest;
	struct failure failure;
	char other_checks[TEXT_SIZE]; /* "<id>" for each other check that has failed on the way */
};

/* Copies @sequence without actions @first to @end - 1, and without those of the kind @dropped. */
static struct sequence copy_without(const struct sequence *sequence, size_t first, size_t end,
				    enum action_kind dropped)
{
	struct sequence copy = *sequence;

	copy.actions = xcalloc(sequence->count, sizeof(*copy.actions));
	copy.count = 0;
	for (size_t i = 0; i < sequence->count; i++)
		if ((i < first || i >= end) && sequence->actions[i].kind != dropped)
			copy.actions[copy.count++] = sequence->actions[i];
	return copy;
}

static struct sequence copy_of(const struct sequence *sequence)
{
	return copy_without(sequence, 0, 0, NR_ACTION_KINDS);
}

/* Plays @sequence. If a check fails, cuts off the actions that were not reached. */
static bool fails(struct test_run *t, struct sequence *sequence, struct failure *failure)
{
	size_t played;

	test_start_over(t);
	played = model_play(t, sequence);
	if (!test_take_failure(t, failure))
		return false;
	sequence->count = played;
	return true;
}

static struct failure failure_with_sequence(const struct search *search)
{
	const struct sequence *sequence = &search->shortest;
	struct failure failure = search->failure;
	char *end = failure.observed + strlen(failure.observed);
	const char *limit = failure.observed + sizeof(failure.observed);
	char action[TEXT_SIZE];

	end += snprintf(end, limit - end,
			"; seed %" PRIu64 ", shortest sequence:", search->t->seed);
	for (size_t i = 0; i < sequence->count && end < limit; i++)
		end += snprintf(end, limit - end, " %s;",
				model_describe(action, sequence, &sequence->actions[i]));
	/* model_play() ends every sequence by reading all of the model's counters. */
	if (end < limit)
		snprintf(end, limit - end, " read all");
	return failure;
}

/*
 * A check's id ends in "#2", "#3" and so on when several source lines use that id. The
 * numbers follow the order in which a sequence first reaches those lines, so the
 * comparison leaves them out.
 */
static bool is_same_check(const struct failure *a, const struct failure *b)
{
	size_t length = strcspn(a->check, "#");

	return length == strcspn(b->check, "#") && !strncmp(a->check, b->check, length);
}

static void remember_other_failure(struct search *search, const struct failure *failure)
{
	const char *word = TEXT("<%.*s>", (int)strcspn(failure->check, "#"), failure->check);

	if (strstr(search->other_checks, word))
		return;
	format_text(search->other_checks, "%s", TEXT("%s%s", search->other_checks, word));
	/* The result lists such a failure, but it is not the verdict. */
	test_discard(search->t, failure,
		     "it came up while another failure was being narrowed down");
}

static bool has_filter(const struct sequence *sequence)
{
	for (size_t i = 0; i < sequence->count; i++)
		if (sequence->actions[i].kind == ACTION_FILTER)
			return true;
	return false;
}

/*
 * Whether a sequence has a filter decides whether a known bug excuses it. So noise, such as an SMI
 * in one replay, must not be taken for a failure that needs no filter.
 */
static int failures_needed(const struct search *search, const struct sequence *candidate)
{
	return has_filter(&search->shortest) && !has_filter(candidate) ? CONFIRMATIONS : 1;
}

/*
 * Plays @candidate, and makes it the shortest sequence if it fails as @accepted says. Returns
 * whether it did, and frees whichever sequence lost. A crash of the guest outranks any other
 * failure, since no known issue may excuse a crash.
 */
static bool adopt_if_it_fails(struct search *search, struct sequence candidate,
			      enum accepted_failure accepted)
{
	struct failure failure;
	bool adopted = fails(search->t, &candidate, &failure);

	for (int i = 1; adopted && !failure.crashed && i < failures_needed(search, &candidate); i++)
		adopted = fails(search->t, &candidate, &failure);
	if (adopted && failure.crashed != search->failure.crashed) {
		adopted = failure.crashed;
	} else if (adopted && accepted == SAME_CHECK &&
		   !is_same_check(&failure, &search->failure)) {
		remember_other_failure(search, &failure);
		adopted = false;
	}
	free(adopted ? search->shortest.actions : candidate.actions);
	if (adopted) {
		search->shortest = candidate;
		search->failure = failure;
		failure = failure_with_sequence(search);
		/* This becomes the verdict if the case runs out of time before the search ends. */
		test_fail_if_cut_short(search->t, &failure);
	}
	return adopted;
}

static bool can_go_on(const struct search *search)
{
	return test_has_time(search->t) && !test_has_verdict(search->t);
}

/* Takes out ever smaller pieces, until no single action can go. */
static void shrink(struct search *search)
{
	const struct sequence *shortest = &search->shortest;
	size_t piece = (shortest->count + 1) / 2;

	while (piece && can_go_on(search)) {
		bool shrank = false;

		for (size_t at = 0; at + piece <= shortest->count && can_go_on(search);) {
			if (adopt_if_it_fails(
				    search, copy_without(shortest, at, at + piece, NR_ACTION_KINDS),
				    SAME_CHECK))
				shrank = true;
			else
				at += piece;
		}
		if (piece > 1 || !shrank)
			piece /= 2;
	}
}

/*
 * Older kernels have known bugs in the event filter. A failure that remains without any filter is a
 * different bug, which those known bugs must not hide.
 */
static bool try_without_filters(struct search *search, const struct sequence *sequence)
{
	return has_filter(&search->shortest) &&
	       adopt_if_it_fails(search, copy_without(sequence, 0, 0, ACTION_FILTER), ANY_CHECK);
}

/*
 * An intermittent failure cannot be shrunk. It is reported as it is, and the suite's runner then
 * repeats the case to decide whether the failure was noise.
 */
static bool failure_repeats(struct search *search, const struct sequence *sequence)
{
	for (int i = 0; i < CONFIRMATIONS && !search->failure.crashed && can_go_on(search); i++)
		if (!adopt_if_it_fails(search, copy_of(sequence), ANY_CHECK))
			return false;
	return true;
}

void model_check(struct test_run *t, const struct sequence *sequence)
{
	struct search search = { .t = t };
	struct failure failure;

	if (!adopt_if_it_fails(&search, copy_of(sequence), ANY_CHECK))
		return;
	if (!failure_repeats(&search, sequence)) {
		test_fail_with(t, &search.failure);
		free(search.shortest.actions);
		return;
	}
	try_without_filters(&search, sequence);
	shrink(&search);
	if (try_without_filters(&search, &search.shortest))
		shrink(&search);

	/* Play the shortest sequence last, so that the trace and the reproducer are of that one. */
	if (!adopt_if_it_fails(&search, copy_of(&search.shortest), SAME_CHECK))
		test_note(t, "the shortest sequence does not fail every time");
	failure = failure_with_sequence(&search);
	failure.has_repeated = true;
	test_fail_with(t, &failure);
	/* The entry for the filter bugs in known-issues.json matches on this value. */
	test_failure_value(t, "needs_filter", has_filter(&search.shortest));
	free(search.shortest.actions);
}
