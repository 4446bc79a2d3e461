// SPDX-License-Identifier: GPL-2.0-only
/*
 * Collects the lines that "run --trace" prints. Lines for steps that the guest has yet to finish
 * are pending: the next ordinary line overwrites them, so they are seen only after a hang or a
 * crash.
 */
#include "case/trace.h"

#include <stdio.h>
#include <string.h>

#define WHO_WIDTH    10
#define LONGEST_LINE 4096
#define DROPPED	     "(earlier lines were dropped)"

struct trace *trace_buffer;
bool trace_is_on;
static size_t end; /* the length of the text, including any pending lines */

void trace_start_over(void)
{
	if (!trace_buffer)
		return;
	trace_is_on = true;
	trace_buffer->length = end = 0;
	trace_buffer->text[0] = '\0';
}

static void drop_older_half(void)
{
	const char *kept = strchrnul(trace_buffer->text + trace_buffer->length / 2, '\n');
	size_t dropped = kept - trace_buffer->text - strlen(DROPPED);

	memmove(mempcpy(trace_buffer->text, DROPPED, strlen(DROPPED)), kept, strlen(kept) + 1);
	trace_buffer->length -= dropped;
	end -= dropped;
}

void trace_add(bool is_pending, const char *who, const char *format, ...)
{
	va_list args;

	if (!is_pending) {
		end = trace_buffer->length;
		trace_buffer->text[end] = '\0';
		/* Leaves room for pending lines too. */
		if (end > TRACE_SIZE - TRACE_SIZE / 8)
			drop_older_half();
	} else if (end > TRACE_SIZE - LONGEST_LINE) {
		return;
	}
	end += sprintf(trace_buffer->text + end, "%-*.*s ", WHO_WIDTH, 2 * WHO_WIDTH, who);
	va_start(args, format);
	vsnprintf(trace_buffer->text + end, LONGEST_LINE / 2 + TEXT_SIZE, format, args);
	va_end(args);
	end = stpcpy(strchr(trace_buffer->text + end, '\0'), "\n") - trace_buffer->text;
	if (!is_pending)
		trace_buffer->length = end;
}
