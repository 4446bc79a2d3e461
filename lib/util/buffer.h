/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a string with stdio. Like xcalloc(), these functions exit when out of memory. */
#ifndef VPMU_BUFFER_H
#define VPMU_BUFFER_H

#include <stdio.h>

struct buffer {
	FILE *file;
	char *text;
	size_t length;
};

FILE *buffer_open(struct buffer *buffer);
/* Returns the text, which the caller frees. */
char *buffer_close(struct buffer *buffer);

#endif
