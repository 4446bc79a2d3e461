// SPDX-License-Identifier: GPL-2.0-only
/* A map from a string to a queue of pointers. */
#include <stdlib.h>

#include "util/array.h"
#include "util/pool.h"

struct multimap {
	struct name_set keys;
	struct multimap_queue {
		const void **items;
		size_t nr_added, nr_taken;
	} * queues; /* by the key's number in ->keys */
};

size_t multimap_add(struct multimap *map, const char *key, const void *item)
{
	size_t nr_keys = map->keys.count, number = name_set_add(&map->keys, key);
	struct multimap_queue *queue;

	if (number == nr_keys) {
		map->queues = grow_array(map->queues, nr_keys, sizeof(*queue));
		map->queues[number] = (struct multimap_queue){};
	}
	queue = &map->queues[number];
	queue->items = grow_array(queue->items, queue->nr_added, sizeof(*queue->items));
	queue->items[queue->nr_added++] = item;
	return queue->nr_added - queue->nr_taken;
}

/* Returns the queue of @key if it has any items left. */
static struct multimap_queue *find_items(const struct multimap *map, const char *key)
{
	size_t number;

	if (!name_set_find(&map->keys, key, &number) ||
	    map->queues[number].nr_taken == map->queues[number].nr_added)
		return NULL;
	return &map->queues[number];
}

const void *multimap_first(const struct multimap *map, const char *key)
{
	const struct multimap_queue *queue = find_items(map, key);

	return queue ? queue->items[queue->nr_taken] : NULL;
}

const void *multimap_take(struct multimap *map, const char *key)
{
	struct multimap_queue *queue = find_items(map, key);

	return queue ? queue->items[queue->nr_taken++] : NULL;
}

const void *multimap_claim(struct multimap *map, char *key, const void *item)
{
	const void *first = multimap_first(map, key);

	if (!first)
		multimap_add(map, key, item);
	free(key);
	return first;
}

static void free_map(void *multimap)
{
	struct multimap *map = multimap;

	for (size_t i = 0; i < map->keys.count; i++)
		free(map->queues[i].items);
	free(map->queues);
	name_set_free(&map->keys);
	free(map);
}

struct multimap *pool_map(void)
{
	return pool_own(xcalloc(1, sizeof(struct multimap)), free_map);
}
