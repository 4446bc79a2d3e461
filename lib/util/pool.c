// SPDX-License-Identifier: GPL-2.0-only
/* The pool of memory: a stack of objects, each with the function to free it. */
#include "util/pool.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"

#define LARGE_ARRAY_BYTES 65536

static struct owned_object {
	void *object; /* NULL once pool_free() has freed it */
	void (*release)(void *);
} * stack;
static size_t depth, max_depth;

void *pool_own(void *object, void (*release)(void *))
{
	if (depth == max_depth)
		stack = grow_array(stack, max_depth++, sizeof(*stack));
	stack[depth++] = (struct owned_object){ object, release };
	return object;
}

char *pool_text(char *text)
{
	return pool_own(text, free);
}

static void release_json(void *value)
{
	json_decref(value);
}

json_t *pool_json(json_t *value)
{
	return pool_own(value, release_json);
}

void *pool_alloc(size_t count, size_t size)
{
	return pool_own(xcalloc(count, size), free);
}

static struct owned_object *find_object(const void *object)
{
	struct owned_object *owned = &stack[depth - 1];

	while (owned->object != object)
		owned--;
	return owned;
}

/* An array is full when its length is a power of two, and then doubles. */
void *pool_grow(void *array, size_t count, size_t size)
{
	struct owned_object *owned;

	if (!count)
		return pool_alloc(1, size);
	if (count & (count - 1))
		return array;
	/* Copying a small array is cheaper than searching the stack for it. */
	if (count * size < LARGE_ARRAY_BYTES)
		return memcpy(pool_alloc(2 * count, size), array, count * size);
	owned = find_object(array);
	owned->object = xreallocarray(array, 2 * count, size);
	return owned->object;
}

void pool_free(const void *object)
{
	struct owned_object *owned = find_object(object);

	owned->release(owned->object);
	owned->object = NULL;
}

size_t pool_mark(void)
{
	return depth;
}

void pool_release(size_t mark)
{
	for (; depth > mark; depth--)
		if (stack[depth - 1].object)
			stack[depth - 1].release(stack[depth - 1].object);
}
