/* SPDX-License-Identifier: GPL-2.0-only */
/* Maps a string to any number of pointers, which keep the order in which they were added. */
#ifndef VPMU_UTIL_MULTIMAP_H
#define VPMU_UTIL_MULTIMAP_H

#include "util/names.h"

/* A zeroed struct is an empty map. It copies the keys, and does not own the items. */
struct multimap {
	struct name_set keys;
	struct multimap_queue *queues; /* by the key's number in ->keys */
};

/* Returns how many items @key now has. */
size_t multimap_add(struct multimap *map, const char *key, const void *item);
/* These return the oldest item under @key, or NULL. multimap_take() also removes that item. */
const void *multimap_first(const struct multimap *map, const char *key);
const void *multimap_take(struct multimap *map, const char *key);
/* Returns the oldest item under @key; if there is none, adds @item and returns NULL. Frees @key. */
const void *multimap_claim(struct multimap *map, char *key, const void *item);
void multimap_clear(struct multimap *map);

#endif
