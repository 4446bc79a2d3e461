// SPDX-License-Identifier: GPL-2.0-only
#include "util/multimap.h"

#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/exit_status.h"

struct queue {
	const char *key;
	const void **items;
	size_t nr_added, nr_taken;
};

static int compare_keys(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	return strcmp(a->key, b->key);
}

static struct queue *find_queue(const struct multimap *map, const char *key)
{
	struct queue **node = tfind(&(struct queue){ .key = key }, &map->root, compare_keys);

	return node ? *node : NULL;
}

static struct queue *add_queue(struct multimap *map, const char *key)
{
	struct queue *queue = xcalloc(1, sizeof(*queue));

	queue->key = xstrdup(key);
	if (!tsearch(queue, &map->root, compare_keys)) {
		complain("out of memory");
		exit(EXIT_SUITE_ERROR);
	}
	return queue;
}

size_t multimap_add(struct multimap *map, const char *key, const void *item)
{
	struct queue *queue = find_queue(map, key) ?: add_queue(map, key);

	queue->items = grow_array(queue->items, queue->nr_added, sizeof(*queue->items));
	queue->items[queue->nr_added++] = item;
	return queue->nr_added - queue->nr_taken;
}

static bool has_items(const struct queue *queue)
{
	return queue && queue->nr_taken < queue->nr_added;
}

const void *multimap_first(const struct multimap *map, const char *key)
{
	const struct queue *queue = find_queue(map, key);

	return has_items(queue) ? queue->items[queue->nr_taken] : NULL;
}

const void *multimap_take(struct multimap *map, const char *key)
{
	struct queue *queue = find_queue(map, key);

	return has_items(queue) ? queue->items[queue->nr_taken++] : NULL;
}

const void *multimap_claim(struct multimap *map, char *key, const void *item)
{
	const void *first = multimap_first(map, key);

	if (!first)
		multimap_add(map, key, item);
	free(key);
	return first;
}

static void free_queue(void *node)
{
	struct queue *queue = node;

	free((char *)queue->key);
	free(queue->items);
	free(queue);
}

void multimap_clear(struct multimap *map)
{
	tdestroy(map->root, free_queue);
	map->root = NULL;
}
