// SPDX-License-Identifier: GPL-2.0-only
/* Memory that lasts for one execution of a case, and is then freed all at once. */
#include "case/scratch.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/exit_status.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free  free

#define CHUNK_SIZE (32 << 10)

/*
 * The two take turns, so no new object has the address of one from the last case. A lookup by
 * address, as in find_step(), then rejects a pointer that a test wrongly kept.
 */
static struct obstack stacks[2], *current = stacks;
static void *starts[2];

void scratch_start_over(void)
{
	int turn = current == stacks;

	current = &stacks[turn];
	obstack_alloc_failed_handler = out_of_memory;
	if (starts[turn])
		obstack_free(current, starts[turn]);
	else
		obstack_begin(current, CHUNK_SIZE);
	starts[turn] = obstack_alloc(current, 1);
}

void *scratch_alloc(size_t size)
{
	return obstack_alloc(current, size);
}

const char *scratch_copy(const char *text)
{
	return text ? obstack_copy0(current, text, strlen(text)) : NULL;
}

const char *scratch_vprintf(const char *format, va_list args)
{
	obstack_vprintf(current, format, args);
	obstack_printf(current, "%c", '\0');
	return obstack_finish(current);
}

const char *scratch_printf(const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = scratch_vprintf(format, args);
	va_end(args);
	return text;
}
