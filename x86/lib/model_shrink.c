// SPDX-License-Identifier: GPL-2.0-only
/* Cuts a sequence that fails down to the shortest that fails the same check. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

#define CONFIRMATIONS 5

struct search {
	struct test_run *t;
	struct sequence shortest; /* so far */
	struct failure failure;	  /* of that */
	char other_checks[TEXT_SIZE];
};

/* Without the actions from @first up to @end, and without those of the kind @dropped. */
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

/* If it fails, cuts off the actions that were not reached. */
static bool fails(struct test_run *t, struct sequence *sequence, struct failure *failure)
{
	size_t played;

	test_begin_trial(t);
	played = model_play(t, sequence);
	if (!test_end_trial(t, failure))
		return false;
	sequence->count = played;
	return true;
}

static struct failure with_sequence(const struct search *search)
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
	if (end < limit)
		snprintf(end, limit - end, " read all");
	return failure;
}

/* What follows the "#" depends on the order in which a sequence reaches the model's lines. */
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
	test_discard(search->t, failure,
		     "it came up while another failure was being narrowed down");
}

/*
 * Takes over @candidate, and returns whether that is now the shortest. A crash outranks any other
 * failure, since no known issue may excuse it.
 */
static bool try_instead(struct search *search, struct sequence candidate, bool any_check)
{
	struct failure failure;
	bool adopted = fails(search->t, &candidate, &failure);

	if (adopted && failure.crashed != search->failure.crashed) {
		adopted = failure.crashed;
	} else if (adopted && !any_check && !is_same_check(&failure, &search->failure)) {
		remember_other_failure(search, &failure);
		adopted = false;
	}
	free(adopted ? search->shortest.actions : candidate.actions);
	if (adopted) {
		search->shortest = candidate;
		search->failure = failure;
		failure = with_sequence(search);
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
			if (try_instead(search,
					copy_without(shortest, at, at + piece, NR_ACTION_KINDS),
					false))
				shrank = true;
			else
				at += piece;
		}
		if (piece > 1 || !shrank)
			piece /= 2;
	}
}

static bool has_filter(const struct sequence *sequence)
{
	for (size_t i = 0; i < sequence->count; i++)
		if (sequence->actions[i].kind == ACTION_FILTER)
			return true;
	return false;
}

/* Older kernels have known bugs in filters. A failure that needs no filter is none of those. */
static bool try_without_filters(struct search *search, const struct sequence *sequence)
{
	return has_filter(&search->shortest) &&
	       try_instead(search, copy_without(sequence, 0, 0, ACTION_FILTER), true);
}

/* A failure that comes and goes would lead the search nowhere. The runner weighs it instead. */
static bool failure_repeats(struct search *search, const struct sequence *sequence)
{
	for (int i = 0; i < CONFIRMATIONS && !search->failure.crashed && can_go_on(search); i++)
		if (!try_instead(search, copy_without(sequence, 0, 0, NR_ACTION_KINDS), true))
			return false;
	return true;
}

void model_check(struct test_run *t, const struct sequence *sequence)
{
	struct search search = { .t = t };
	struct failure failure;

	if (!try_instead(&search, copy_without(sequence, 0, 0, NR_ACTION_KINDS), true))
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

	/* Once more, so that the trace and the reproducer are of the shortest. */
	if (!try_instead(&search, copy_without(&search.shortest, 0, 0, NR_ACTION_KINDS), false))
		test_note(t, "the shortest sequence does not fail every time");
	failure = with_sequence(&search);
	failure.has_repeated = true;
	test_fail_with(t, &failure);
	test_failure_value(t, "needs_filter", has_filter(&search.shortest));
	free(search.shortest.actions);
}
