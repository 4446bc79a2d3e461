/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reports a problem at a place in an event table's files. If the problem makes the file
 * unreadable, the reader calls throw_at(). Any other problem is a finding, for "events lint".
 */
#ifndef VPMU_EVENTS_PROBLEMS_H
#define VPMU_EVENTS_PROBLEMS_H

#include "events/text.h"

struct location {
	const char *file;  /* NULL if there is no such place */
	unsigned int line; /* counts from 1; 0 stands for the whole file */
};

#define whole_file(path) ((struct location){ .file = (path) })

/* Calls @read(@context). Returns NULL, or "file:line: cause" if @read called throw_at(). */
const char *catch_error(void (*read)(void *context), void *context);
/*
 * Jumps back to the innermost catch_error(). Nothing leaks, since the pool owns all memory.
 * Outside any catch_error(), it prints the message and exits with uncaught_error_status.
 */
_Noreturn void throw_at(struct location where, const char *format, ...) PRINTF_LIKE(2, 3);
extern int uncaught_error_status; /* starts as EXIT_USAGE */

struct finding {
	const char *check; /* the name that lint prints, such as "unknown-key" */
	struct location where;
	struct location related; /* the other one of two things that conflict, if any */
	const char *event;	 /* the event's name, or NULL */
	const char *message;	 /* has no line number, so an edit elsewhere leaves it the same */
	/* What two conflicting events share, or NULL. "lint --against" matches findings by it. */
	const char *shared;
	bool is_advice;	     /* the check is often wrong, so its finding is not an error */
	bool may_be_misread; /* events may be missing or wrong, so every subcommand warns of it */
};

struct findings {
	struct finding *items;
	size_t count;
};

/* Returns the new finding, which is valid until the next one is added. */
struct finding *add_finding(struct findings *list, const char *check, struct location where,
			    const char *event, const char *format, ...) PRINTF_LIKE(5, 6);
/* Marks a conflict with what is at @related. @shared is the name or the like that both have. */
void set_related(struct finding *finding, struct location related, const char *shared);
/* Sorts by file and line, and then by check. */
void sort_findings(struct findings *list);

/* Adds a finding that every subcommand prints, and not only lint. */
#define add_warning(...) (add_finding(__VA_ARGS__)->may_be_misread = true)

#endif
