// SPDX-License-Identifier: GPL-2.0-only
/* What a test calls to give its verdict. */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "runner/attempt.h"
#include "vm/pool.h"

const char *format_text(char *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(buffer, TEXT_SIZE, format, args);
	va_end(args);
	return buffer;
}

bool test_check(struct test_run *t, bool ok)
{
	t->attempt->checks++;
	return ok;
}

bool test_has_verdict(const struct test_run *t)
{
	return t->attempt->record.status != STATUS_PASS;
}

static void note_where(struct attempt *attempt)
{
	char *where = attempt->record.where;
	size_t size = sizeof(attempt->record.where);

	if (*attempt->watched.name)
		snprintf(where, size, "counter %s, %s %#" PRIx64 ", host CPU %d",
			 attempt->watched.name, attempt->watched.fixed ? "control" : "selector",
			 attempt->watched_control, sched_getcpu());
	else
		snprintf(where, size, "host CPU %d", sched_getcpu());
}

void test_fail_with(struct test_run *t, const struct failure *failure)
{
	struct case_record *record = &t->attempt->record;

	/* The first failure stands, but a crash after it must not be hidden by a known issue. */
	if (test_has_verdict(t)) {
		record->failure.crashed |= failure->crashed;
		return;
	}
	record->status = STATUS_FAIL;
	record->failure = *failure;
	/* An earlier doubt about a pass must not buy this failure another try. */
	t->attempt->disturbed = false;
	note_where(t->attempt);
}

static void fail(struct test_run *t, struct failure *failure, const char *expected,
		 const char *observed)
{
	snprintf(failure->expected, sizeof(failure->expected), "%s", expected);
	snprintf(failure->observed, sizeof(failure->observed), "%s", observed);
	test_fail_with(t, failure);
}

void test_fail(struct test_run *t, const char *expected, const char *observed)
{
	fail(t, &(struct failure){ 0 }, expected, observed);
}

void test_fail_short(struct test_run *t, const char *expected, const char *observed)
{
	fail(t, &(struct failure){ .is_short = true }, expected, observed);
}

void test_fail_crashed(struct test_run *t, const char *expected, const char *observed)
{
	fail(t, &(struct failure){ .crashed = true }, expected, observed);
}

bool test_end_trial(struct test_run *t, struct failure *failure)
{
	struct case_record *record = &t->attempt->record;

	pool_finish_steps();
	pool_end_case(!test_has_verdict(t));
	if (record->status != STATUS_FAIL)
		return false;
	*failure = record->failure;
	record->failure = (struct failure){ 0 };
	record->where[0] = '\0';
	record->status = STATUS_PASS;
	return true;
}

static void give_up(struct test_run *t, enum status status, const char *format, va_list args)
{
	struct case_record *record = &t->attempt->record;

	if (test_has_verdict(t))
		return;
	record->status = status;
	vsnprintf(record->reason, sizeof(record->reason), format, args);
}

void test_skip(struct test_run *t, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(t, STATUS_SKIP, format, args);
	va_end(args);
}

void test_blocked(struct test_run *t, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(t, STATUS_BLOCKED, format, args);
	va_end(args);
}

void test_error(struct test_run *t, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(t, STATUS_ERROR, format, args);
	va_end(args);
}

void test_note(struct test_run *t, const char *format, ...)
{
	char *note = t->attempt->record.note;
	size_t used = strlen(note);
	va_list args;

	if (used && used + sizeof("; ") < TEXT_SIZE)
		used = stpcpy(note + used, "; ") - note;
	va_start(args, format);
	vsnprintf(note + used, TEXT_SIZE - used, format, args);
	va_end(args);
}

void test_used_erratum(struct test_run *t, const struct erratum *erratum)
{
	uint32_t bit = BIT64(erratum - errata);

	if (!(t->attempt->errata_used & bit))
		test_note(t, "allows for erratum %s", erratum->name);
	t->attempt->errata_used |= bit;
}

void test_watching(struct test_run *t, struct counter c, uint64_t control)
{
	t->attempt->watched = c;
	t->attempt->watched_control = control;
}

void test_disturbed(struct test_run *t)
{
	t->attempt->disturbed = true;
}

void test_demands(struct test_run *t, const struct demand *demand)
{
	if (demand->count >= t->attempt->demand.count && !test_has_verdict(t))
		t->attempt->demand = *demand;
}
