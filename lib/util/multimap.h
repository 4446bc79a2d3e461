/* SPDX-License-Identifier: GPL-2.0-only */
/* Pointers by a string key; those with one key keep the order in which they were added. */
#ifndef VPMU_UTIL_MULTIMAP_H
#define VPMU_UTIL_MULTIMAP_H

#include <stddef.h>

/* Starts zeroed. Copies the keys, and does not own the items. */
struct multimap {
	void *root; /* tsearch()'s */
};

/* Returns how many items @key now has. */
size_t multimap_add(struct multimap *map, const char *key, const void *item);
/* The oldest item under @key, or NULL. Taking also removes it. */
const void *multimap_first(const struct multimap *map, const char *key);
const void *multimap_take(struct multimap *map, const char *key);
/* The oldest item under @key; if there is none, adds @item and returns NULL. Frees @key. */
const void *multimap_claim(struct multimap *map, char *key, const void *item);
void multimap_clear(struct multimap *map);

#endif
