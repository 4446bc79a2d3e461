// SPDX-License-Identifier: GPL-2.0-only
/* Lists of pointers, which can also find an item by its key, sort, and join strings. */
#include "report/list.h"

#include <jansson.h>
#include <stdlib.h>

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

void list_add_count(struct list *list, size_t count, const char *words)
{
	if (count)
		list_add_text(list, "%zu %s", count, words);
}

void *list_put(struct list *list, const char *key, const void *item)
{
	list->index = list->index ?: pool_json(json_object());
	if (json_object_set_new_nocheck(list->index, key, json_integer((long)item)))
		out_of_memory();
	list_add(list, item);
	return (void *)item;
}

void *list_find(const struct list *list, const char *key)
{
	return (void *)json_integer_value(json_object_get(list->index, key));
}

void *list_get(struct list *list, size_t size, const char *key)
{
	return list_find(list, key) ?: list_put(list, key, pool_alloc(1, size));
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
	if (!list_find(list, name))
		list_put(list, name, pool_strdup(name));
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
