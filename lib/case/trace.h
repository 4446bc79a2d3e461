/* SPDX-License-Identifier: GPL-2.0-only */
/* The record that "run --trace" shows: a line for each thing that happened, up to the verdict. */
#ifndef VPMU_TRACE_H
#define VPMU_TRACE_H

#include <stdbool.h>

#include "vpmu/util.h"

/* Past this, the oldest lines go. */
#define TRACE_SIZE (1 << 20)

/* Has no pointers, so that the runner can read it after a case hangs or its process dies. */
struct trace {
	size_t length; /* of the settled lines; pending ones follow */
	char text[TRACE_SIZE];
};

extern struct trace *trace_buffer; /* NULL unless this process traces its cases */
extern bool trace_is_on;	   /* from trace_start_over() until the case's verdict */
void trace_start_over(void);

/* Only for the case's own thread. With no trace, the arguments cost nothing. */
#define TRACE(who, ...) (trace_is_on ? trace_add(false, who, __VA_ARGS__) : (void)0)
/* A pending line says what is about to happen. The next settled line replaces all of those. */
void trace_add(bool is_pending, const char *who, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
