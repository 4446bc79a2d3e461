// SPDX-License-Identifier: GPL-2.0-only
#include "case/scratch.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/exit_status.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free  free

#define CHUNK_SIZE (32 << 10)

/* They take turns, so that a pointer which a test kept from its last case matches nothing live. */
static struct arena {
	struct obstack stack;
	void *start;
} arenas[2];
static unsigned int turn;

static struct obstack *stack(void)
{
	struct arena *arena = &arenas[turn];

	if (!arena->start) {
		obstack_alloc_failed_handler = out_of_memory;
		obstack_begin(&arena->stack, CHUNK_SIZE);
		arena->start = obstack_alloc(&arena->stack, 1);
	}
	return &arena->stack;
}

void scratch_start_over(void)
{
	struct arena *arena = &arenas[turn ^= 1];

	if (arena->start) {
		obstack_free(&arena->stack, arena->start);
		arena->start = obstack_alloc(&arena->stack, 1);
	}
}

void *scratch_alloc(size_t size)
{
	return obstack_alloc(stack(), size);
}

const char *scratch_copy(const char *text)
{
	return text ? obstack_copy0(stack(), text, strlen(text)) : NULL;
}

const char *scratch_vprintf(const char *format, va_list args)
{
	obstack_vprintf(stack(), format, args);
	obstack_printf(stack(), "%c", '\0');
	return obstack_finish(stack());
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
