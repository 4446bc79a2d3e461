/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of pointers whose items may have keys. They live in the pool (util/pool.h). */
#ifndef VPMU_REPORT_LIST_H
#define VPMU_REPORT_LIST_H

#include "util/pool.h"

/* The items are in the order of their arrival. A zeroed list is empty. */
struct list {
	void **items;
	size_t count;
	struct json_t *index; /* a jansson object, used as a hash table from key to item */
};

/* Declares @item as a pointer to @type, and points it at each item in turn. */
#define for_each_in_list(type, item, list)                                                    \
	for (typeof(type) *(item), **item##_slot = (void *)(list)->items;                     \
	     (void **)item##_slot < (list)->items + (list)->count && ((item) = *item##_slot); \
	     item##_slot++)

void list_add(struct list *list, const void *item);
/* Does not add @item if it is NULL, or if it is already the last one. */
void list_add_unless_last(struct list *list, const void *item);
#define list_add_text(list, ...) list_add(list, pool_printf(__VA_ARGS__))
/* Adds a text such as "3 failed", unless @count is 0. */
void list_add_count(struct list *list, size_t count, const char *words);

/* Returns the item under @key, or NULL. */
void *list_find(const struct list *list, const char *key);
/* Adds @item under @key, which must be new, and returns @item. */
void *list_put(struct list *list, const char *key, const void *item);
/* Returns the item under @key. If there is none, it first adds one of @size zeroed bytes. */
void *list_get(struct list *list, size_t size, const char *key);
/* Like list_get(), with a key that is formatted as by printf(). */
void *list_getf(struct list *list, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
/* Treats @list as a set of strings, and adds a copy of @name unless it is there. */
void list_add_name(struct list *list, const char *name);

/* @compare gets two items. Equal items keep their order. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));
/* Joins a list of strings into one string in the pool. */
char *list_join(const struct list *list, const char *separator);

/* Compares two numbers for list_sort(), so that the smaller comes first. */
#define ASCENDING(a, b) (((a) > (b)) - ((a) < (b)))

#endif
