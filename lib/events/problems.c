// SPDX-License-Identifier: GPL-2.0-only
/* Reports problems in event tables: those that stop the reader, and the findings of lint. */
#include "events/problems.h"

#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>

#include "util/exit_status.h"

/* The checks of lint, in the order in which it prints the findings of one line. */
static const char *const checks[] = {
	"unknown-key",
	"bad-value",
	"ambiguous-default", /* an OProfile default has the value of two unit masks */
	"no-name",
	"no-description",
	"duplicate-name",
	"out-of-range",
	"invert-without-cmask",
	"unit-number",	 /* a description names the wrong execution port or pipe */
	"cycles-twin",	 /* the events X and CYCLES_WITH_X have the same encoding */
	"event-zero",	 /* Intel's event 0 is listed for a general-purpose counter */
	"architectural", /* an architectural event is missing or wrongly encoded */
	/* The checks above give errors. Those below are often wrong, so they give only advice. */
	"threshold",	 /* a description says "at least 4", but cmask is not 4 */
	"new-key",	 /* an unknown JSON key does not look like a typo */
	"left-out",	 /* the reader ignored a file, a row or a key */
	"name-only",	 /* an OProfile event has no description */
	"same-text",	 /* two encodings have the same description */
	"same-encoding", /* two names have the same encoding */
	NULL,
};

int uncaught_error_status = EXIT_USAGE;
static jmp_buf *innermost_catch;
static const char *thrown;

const char *catch_error(void (*read)(void *context), void *context)
{
	jmp_buf here, *outer = innermost_catch;

	innermost_catch = &here;
	if (!setjmp(here)) {
		read(context);
		thrown = NULL;
	}
	innermost_catch = outer;
	return thrown;
}

void throw_at(struct location where, const char *format, ...)
{
	const char *line = where.line ? pool_printf(":%u", where.line) : "", *cause;
	va_list args;

	va_start(args, format);
	cause = pool_text(xvasprintf(format, args));
	va_end(args);
	thrown = tidy_text(pool_printf("%s%s: %s", where.file, line, cause));
	if (innermost_catch)
		longjmp(*innermost_catch, 1);
	complain("%s", thrown);
	exit(uncaught_error_status);
}

struct finding *add_finding(struct findings *list, const char *check, struct location where,
			    const char *event, const char *format, ...)
{
	struct finding finding = { .check = check, .where = where, .event = event };
	va_list args;

	va_start(args, format);
	finding.message = tidy_text(pool_text(xvasprintf(format, args)));
	va_end(args);
	assert(is_in_list(check, checks));
	finding.is_advice = index_in_list(check, checks) >= index_in_list("threshold", checks);
	pool_append(list->items, list->count, finding);
	return &list->items[list->count - 1];
}

void set_related(struct finding *finding, struct location related, const char *shared)
{
	finding->related = related;
	finding->shared = shared;
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int by_place = strcmp(a->where.file, b->where.file) ?: (int)(a->where.line - b->where.line);
	int by_check = index_in_list(a->check, checks) - index_in_list(b->check, checks);

	if (by_place || by_check)
		return by_place ?: by_check;
	return strcmp(a->event ?: "", b->event ?: "") ?: strcmp(a->message, b->message);
}

void sort_findings(struct findings *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_findings);
}
