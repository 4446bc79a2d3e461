// SPDX-License-Identifier: GPL-2.0-only
/* Allocation that exits when out of memory, formatted strings, error messages and a clock. */
#include "vpmu/util.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/buffer.h"
#include "util/exit_status.h"

void out_of_memory(void)
{
	complain("out of memory");
	exit(EXIT_SUITE_ERROR);
}

static void *or_die(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return or_die(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return or_die(reallocarray(array, count ?: 1, size ?: 1));
}

void *xmalloc(size_t size)
{
	return or_die(malloc(size ?: 1));
}

/* jansson would otherwise report a lack of memory as a syntax error in the user's file. */
static __attribute__((constructor)) void set_jansson_allocator(void)
{
	json_set_alloc_funcs(xmalloc, free);
}

char *xstrdup(const char *text)
{
	return text ? or_die(strdup(text)) : NULL;
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return or_die(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

FILE *buffer_open(struct buffer *buffer)
{
	buffer->file = or_die(open_memstream(&buffer->text, &buffer->length));
	return buffer->file;
}

char *buffer_close(struct buffer *buffer)
{
	return or_die(fclose(buffer->file) ? NULL : buffer->text);
}

const char *format_text(char *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(buffer, TEXT_SIZE, format, args);
	va_end(args);
	return buffer;
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("vpmu-check: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
}

double monotonic_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
