// SPDX-License-Identifier: GPL-2.0-only
/* Reports problems in event tables: those that stop the reader, and the findings of lint. */
#include "events/problems.h"

#include <setjmp.h>
#include <stdlib.h>

#include "util/exit_status.h"

/* docs/using/events.md says what each check finds. */
const char *const lint_check_names[NR_LINT_CHECKS] = {
	[CHECK_UNKNOWN_KEY] = "unknown-key",
	[CHECK_BAD_VALUE] = "bad-value",
	[CHECK_AMBIGUOUS_DEFAULT] = "ambiguous-default",
	[CHECK_NO_NAME] = "no-name",
	[CHECK_NO_DESCRIPTION] = "no-description",
	[CHECK_DUPLICATE_NAME] = "duplicate-name",
	[CHECK_OUT_OF_RANGE] = "out-of-range",
	[CHECK_INVERT_WITHOUT_CMASK] = "invert-without-cmask",
	[CHECK_UNIT_NUMBER] = "unit-number", /* the text names the wrong execution port */
	[CHECK_CYCLES_TWIN] = "cycles-twin", /* X and CYCLES_WITH_X have the same encoding */
	[CHECK_EVENT_ZERO] = "event-zero",   /* event 0 is on a general-purpose counter */
	[CHECK_ARCHITECTURAL] = "architectural",
	[CHECK_THRESHOLD] = "threshold", /* a number in the text contradicts the cmask */
	[CHECK_NEW_KEY] = "new-key",
	[CHECK_LEFT_OUT] = "left-out",	 /* the reader ignored a part of the table */
	[CHECK_NAME_ONLY] = "name-only", /* an OProfile event has no description */
	[CHECK_SAME_TEXT] = "same-text",
	[CHECK_SAME_ENCODING] = "same-encoding",
};

static jmp_buf *innermost_catch;
static const char *refusal;

const char *catch_refusal(void (*read)(void *context), void *context)
{
	jmp_buf here, *outer = innermost_catch;

	innermost_catch = &here;
	if (!setjmp(here)) {
		read(context);
		refusal = NULL;
	}
	innermost_catch = outer;
	return refusal;
}

void refuse(struct location where, const char *format, ...)
{
	const char *line = where.line ? pool_printf(":%u", where.line) : "", *cause;
	va_list args;

	va_start(args, format);
	cause = pool_text(xvasprintf(format, args));
	va_end(args);
	refusal = tidy_text(pool_printf("%s%s: %s", where.file, line, cause));
	if (innermost_catch)
		longjmp(*innermost_catch, 1);
	complain("%s", refusal);
	exit(EXIT_USAGE);
}

struct finding *add_finding(struct findings *list, enum lint_check check, struct location where,
			    const char *event, const char *format, ...)
{
	struct finding finding = { .check = check, .where = where, .event = event };
	va_list args;

	va_start(args, format);
	finding.message = tidy_text(pool_text(xvasprintf(format, args)));
	va_end(args);
	pool_append(list->items, list->count, finding);
	return &list->items[list->count - 1];
}

void set_related(struct finding *finding, struct location related, const char *identity)
{
	finding->related = related;
	finding->identity = identity;
}
