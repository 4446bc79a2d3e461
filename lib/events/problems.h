/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reports a problem at a place in an event table's files. If the problem makes the file
 * unreadable, the reader calls refuse(). Any other problem is a finding, for "events lint".
 */
#ifndef VPMU_EVENTS_PROBLEMS_H
#define VPMU_EVENTS_PROBLEMS_H

#include "events/text.h"

struct location {
	const char *file;  /* NULL if there is no such place */
	unsigned int line; /* counts from 1; 0 stands for the whole file */
};

#define whole_file(path) ((struct location){ .file = (path) })

/* Calls @read(@context). Returns NULL, or "file:line: cause" if @read called refuse(). */
const char *catch_refusal(void (*read)(void *context), void *context);
/*
 * Jumps back to the innermost catch_refusal(). Nothing leaks, since the pool owns all memory.
 * Outside any catch_refusal(), it prints the message and exits with EXIT_USAGE.
 */
_Noreturn void refuse(struct location where, const char *format, ...) PRINTF_LIKE(2, 3);

enum lint_check {
	CHECK_UNKNOWN_KEY,
	CHECK_BAD_VALUE,
	CHECK_AMBIGUOUS_DEFAULT, /* an OProfile default has the value of two unit masks */
	CHECK_NO_NAME,
	CHECK_NO_DESCRIPTION,
	CHECK_DUPLICATE_NAME,
	CHECK_OUT_OF_RANGE,
	CHECK_INVERT_WITHOUT_CMASK,
	CHECK_UNIT_NUMBER,   /* a description names the wrong execution port or pipe */
	CHECK_CYCLES_TWIN,   /* the events X and CYCLES_WITH_X have the same encoding */
	CHECK_EVENT_ZERO,    /* Intel's event 0 is listed for a general-purpose counter */
	CHECK_ARCHITECTURAL, /* an architectural event is missing or wrongly encoded */
	/* The checks above give errors. Those below are often wrong, so they give only advice. */
	FIRST_ADVICE,
	CHECK_THRESHOLD = FIRST_ADVICE, /* a description says "at least 4", but cmask is not 4 */
	CHECK_NEW_KEY,			/* an unknown JSON key does not look like a typo */
	CHECK_LEFT_OUT,			/* the reader ignored a file, a row or a key */
	CHECK_NAME_ONLY,		/* an OProfile event has no description */
	CHECK_SAME_TEXT,		/* two encodings have the same description */
	CHECK_SAME_ENCODING,		/* two names have the same encoding */
	NR_LINT_CHECKS,
};

extern const char *const lint_check_names[NR_LINT_CHECKS];

struct finding {
	enum lint_check check;
	struct location where;
	struct location related; /* the other one of two things that conflict, if any */
	const char *event;	 /* the event's name, or NULL */
	const char *message;	 /* has no line number, so an edit elsewhere leaves it the same */
	/*
	 * Identifies a problem that can be blamed on either of several events, or is NULL. It is
	 * the name or the encoding that they share, say. "lint --against" matches findings by it.
	 */
	const char *identity;
	bool may_be_misread; /* events may be missing or wrong, so every subcommand warns of it */
};

struct findings {
	struct finding *items;
	size_t count;
};

/* Returns the new finding, which is valid until the next one is added. */
struct finding *add_finding(struct findings *list, enum lint_check check, struct location where,
			    const char *event, const char *format, ...) PRINTF_LIKE(5, 6);
void set_related(struct finding *finding, struct location related, const char *identity);

#define add_warning(...) (add_finding(__VA_ARGS__)->may_be_misread = true)

#endif
