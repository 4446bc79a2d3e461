// SPDX-License-Identifier: GPL-2.0-only
#include "report/json_arena.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>

#include "vpmu/util.h"

#define CHUNK_UNITS 8192

struct chunk {
	struct chunk *previous;
	void *units[]; /* jansson's values need no wider alignment */
};

static _Thread_local struct {
	bool open;
	struct chunk *newest;
	size_t nr_left;
} arena;

static void *allocate(size_t size)
{
	size_t nr_units = size / sizeof(void *) + 1;

	if (!arena.open)
		return malloc(size);
	if (nr_units > arena.nr_left) {
		size_t capacity = nr_units > CHUNK_UNITS ? nr_units : CHUNK_UNITS;
		struct chunk *chunk = xreallocarray(NULL, 1 + capacity, sizeof(void *));

		chunk->previous = arena.newest;
		arena.newest = chunk;
		arena.nr_left = capacity;
	}
	arena.nr_left -= nr_units;
	return &arena.newest->units[arena.nr_left];
}

static void release(void *block)
{
	if (!arena.open)
		free(block);
}

void json_arena_install(void)
{
	json_set_alloc_funcs(allocate, release);
}

void json_arena_open(void)
{
	arena.open = true;
}

void json_arena_close(void)
{
	while (arena.newest) {
		struct chunk *previous = arena.newest->previous;

		free(arena.newest);
		arena.newest = previous;
	}
	arena.nr_left = 0;
	arena.open = false;
}
