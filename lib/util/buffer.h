/* SPDX-License-Identifier: GPL-2.0-only */
/* A string that is built with stdio. */
#ifndef VPMU_BUFFER_H
#define VPMU_BUFFER_H

#include <stdio.h>

struct buffer {
	FILE *file;
	char *text;
	size_t length;
};

/* Like xcalloc(), these exit when out of memory. */
FILE *buffer_open(struct buffer *buffer);
/* Returns the text, which the caller frees. */
char *buffer_close(struct buffer *buffer);

#endif
