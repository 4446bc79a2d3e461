/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pool owns the memory of event tables and of reports, much as devres owns a driver's, so no
 * caller frees what it gets from the pool. The memory lasts until the process exits, or until
 * pool_release(). Only one thread may use the pool.
 */
#ifndef VPMU_UTIL_POOL_H
#define VPMU_UTIL_POOL_H

#include "util/names.h"
#include "vpmu/util.h"

/* Returns @object, on which the pool will call @release. */
void *pool_own(void *object, void (*release)(void *));
/* Takes over @text, which came from malloc(). */
char *pool_text(char *text);
/* Takes over the caller's reference to @value. */
struct json_t *pool_json(struct json_t *value);
/* Zeroes the memory, as calloc() does. */
void *pool_alloc(size_t count, size_t size);
/* Returns @array, which may have moved, with room for one item after the first @count. */
void *pool_grow(void *array, size_t count, size_t size);

/* Frees one large object early. */
void pool_free(const void *object);
/* pool_release() frees everything that was allocated since pool_mark() returned @mark. */
size_t pool_mark(void);
void pool_release(size_t mark);

struct multimap_queue {
	const void **items; /* oldest first; multimap_take() has removed the first ->nr_taken */
	size_t nr_added, nr_taken;
};

/* A multimap maps a string, which it copies, to a queue of pointers, which it does not own. */
struct multimap *pool_map(void);
/* Returns NULL if nothing was ever added under @key. */
struct multimap_queue *multimap_find(const struct multimap *map, const char *key);
/* Returns how many items @key now has. */
size_t multimap_add(struct multimap *map, const char *key, const void *item);
/* These return the oldest item under @key, or NULL. multimap_take() also removes that item. */
const void *multimap_first(const struct multimap *map, const char *key);
const void *multimap_take(struct multimap *map, const char *key);
/* Returns the oldest item under @key; if there is none, adds @item and returns NULL. */
const void *multimap_claim(struct multimap *map, const char *key, const void *item);

#define pool_strdup(text) pool_text(xstrdup(text))
#define pool_printf(...)  pool_text(xasprintf(__VA_ARGS__))

/* Appends the last argument to @array, which starts as NULL, and increments @count. */
#define pool_append(array, count, ...)                                \
	((array) = pool_grow(array, count, sizeof(typeof(*(array)))), \
	 (array)[(count)++] = __VA_ARGS__)

/* Declares @item, a pointer to each of the first @count elements of @array in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): @item is being declared */
#define for_each_item(item, array, count) \
	for (__auto_type item = (array) + 0; (item) < (array) + (count); (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
