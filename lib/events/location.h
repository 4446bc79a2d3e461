/* SPDX-License-Identifier: GPL-2.0-only */
/* A place in a table's files, and errors that name one. */
#ifndef VPMU_EVENTS_LOCATION_H
#define VPMU_EVENTS_LOCATION_H

#include <stdbool.h>

#include "vpmu/util.h"

struct location {
	const char *file;  /* NULL: nowhere */
	unsigned int line; /* from 1; 0: the whole file */
};

static inline struct location whole_file(const char *file)
{
	return (struct location){ .file = file };
}

/* "file:line: cause", as one line of printable text. The caller frees it. */
char *located_message(struct location where, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets *@error, and is false, so that a reader can return it. */
#define fail_at(error, where, ...) (*(error) = located_message(where, __VA_ARGS__), false)

#endif
