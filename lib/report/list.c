// SPDX-License-Identifier: GPL-2.0-only
/* Lists of pointers, which can also find an item by its key,  sort, and join strings. */
#include "report/list.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/exit_status.h"

void list_add(struct list *list, const void *item)
{
	pool_append(list->items, list->count, (void *)item);
}

void list_add_unless_last(struct list *list, const void *item)
{
	if (item && (!list->count || list->items[list->count - 1] != item))
		list_add(list, item);
}

/* One block from malloc() holds this, then the item, and then the key. */
struct index_node {
	const char *key;
	uint64_t item[];
};

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct index_node *)a)->key, ((const struct index_node *)b)->key);
}

static void free_index(void *root)
{
	tdestroy(*(void **)root, free);
	free(root);
}

void *list_find(const struct list *list, const char *key)
{
	struct index_node wanted = { key }, **found = tfind(&wanted, list->index, compare_keys);

	return found ? (*found)->item : NULL;
}

void *list_get(struct list *list, size_t size, const char *key)
{
	void *item = list_find(list, key);
	struct index_node *node;

	if (item)
		return item;
	node = xcalloc(1, sizeof(*node) + size + strlen(key) + 1);
	node->key = memcpy((char *)node->item + size, key, strlen(key) + 1);
	if (!list->index)
		list->index = pool_own(xcalloc(1, sizeof(*list->index)), free_index);
	if (!tsearch(node, list->index, compare_keys))
		out_of_memory();
	list_add(list, node->item);
	return node->item;
}

void *list_getf(struct list *list, size_t size, const char *format, ...)
{
	va_list args;
	char *key;
	void *item;

	va_start(args, format);
	key = xvasprintf(format, args);
	va_end(args);
	item = list_get(list, size, key);
	free(key);
	return item;
}

void list_add_name(struct list *list, const char *name)
{
	/* An item of no bytes has the address of its key. */
	list_get(list, 0, name);
}

static int compare_items(const void *a, const void *b, void *context)
{
	int (*compare)(const void *, const void *) = context;

	return compare(*(void *const *)a, *(void *const *)b);
}

void list_sort(struct list *list, int (*compare)(const void *, const void *))
{
	/* glibc's qsort_r() is a merge sort, so it keeps equal items in their order. */
	if (list->count)
		qsort_r(list->items, list->count, sizeof(*list->items), compare_items, compare);
}

char *list_join(const struct list *list, const char *separator)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < list->count; i++)
		fprintf(out, "%s%s", i ? separator : "", (char *)list->items[i]);
	return pool_text(buffer_close(&buffer));
}
