// SPDX-License-Identifier: GPL-2.0-only
/* A map from a string to a queue of pointers, whose memory the pool owns. */
#include <jansson.h>

#include "util/pool.h"

/* A struct multimap is a jansson object, used as a hash table from a key to a queue's address. */
struct multimap *pool_map(void)
{
	return (struct multimap *)pool_json(json_object());
}

struct multimap_queue *multimap_find(const struct multimap *map, const char *key)
{
	return (struct multimap_queue *)json_integer_value(json_object_get((json_t *)map, key));
}

size_t multimap_add(struct multimap *map, const char *key, const void *item)
{
	struct multimap_queue *queue = multimap_find(map, key);

	if (!queue) {
		queue = pool_alloc(1, sizeof(*queue));
		json_object_set_new_nocheck((json_t *)map, key, json_integer((json_int_t)queue));
	}
	pool_append(queue->items, queue->nr_added, item);
	return queue->nr_added - queue->nr_taken;
}

const void *multimap_first(const struct multimap *map, const char *key)
{
	const struct multimap_queue *queue = multimap_find(map, key);

	return queue && queue->nr_taken < queue->nr_added ? queue->items[queue->nr_taken] : NULL;
}

const void *multimap_take(struct multimap *map, const char *key)
{
	struct multimap_queue *queue = multimap_find(map, key);

	return queue && queue->nr_taken < queue->nr_added ? queue->items[queue->nr_taken++] : NULL;
}

const void *multimap_claim(struct multimap *map, const char *key, const void *item)
{
	const void *first = multimap_first(map, key);

	if (!first)
		multimap_add(map, key, item);
	return first;
}
