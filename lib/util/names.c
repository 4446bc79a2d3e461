// SPDX-License-Identifier: GPL-2.0-only
/* Keeps sets of names, and folds lists of names into ranges such as "node[1-3,7]". */
#include "util/names.h"

#include <ctype.h>
#include <jansson.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/buffer.h"

/* An IPv4 address has four numbers, any of which may be the one that varies. */
#define MAX_NUMBERS_TRIED 4
/* A longer number might overflow, and is treated as text. */
#define MAX_DIGITS 9

bool name_set_find(const struct name_set *set, const char *name, size_t *number)
{
	const json_t *found = json_object_get(set->numbers, name);

	if (found)
		*number = json_integer_value(found);
	return found;
}

size_t name_set_add(struct name_set *set, const char *name)
{
	size_t number = set->count;

	if (name_set_find(set, name, &number))
		return number;
	set->numbers = set->numbers ?: json_object();
	json_object_set_new_nocheck(set->numbers, name, json_integer((json_int_t)number));
	set->names = grow_array(set->names, set->count, sizeof(*set->names));
	set->names[set->count++] = xstrdup(name);
	return number;
}

size_t name_set_take(struct name_set *set, char *name)
{
	size_t number = name_set_add(set, name);

	free(name);
	return number;
}

void name_set_free(struct name_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->names[i]);
	free(set->names);
	json_decref(set->numbers);
	*set = (struct name_set){};
}

/* A name cut around one of its numbers. */
struct split_name {
	const char *name;
	size_t family; /* names of one family differ only in that number; the first seen is 0 */
	int start, digits;
	unsigned long value;
};

/* Cuts @name around its last number or, if @later is not 0, the one that so many numbers follow. */
static struct split_name split_name(const char *name, unsigned int later, struct name_set *families)
{
	struct split_name split = { .name = name };
	int start = (int)strlen(name), end;

	do {
		for (end = start; end > 0 && !isdigit((unsigned char)name[end - 1]);)
			end--;
		for (start = end; start > 0 && isdigit((unsigned char)name[start - 1]);)
			start--;
	} while (later--);

	if (end > start && end - start <= MAX_DIGITS) {
		split.start = start;
		split.digits = end - start;
		split.value = strtoul(name + start, NULL, 10);
	}
	/* A family's key is the place of the number, and the name without that number. */
	split.family = name_set_take(families, xasprintf("%d %d %.*s%s", split.start,
							 !!split.digits, split.start, name,
							 name + split.start + split.digits));
	return split;
}

static int compare_splits(const void *left, const void *right)
{
	const struct split_name *a = left, *b = right;

	if (a->family != b->family)
		return a->family < b->family ? -1 : 1;
	if (a->digits != b->digits)
		return a->digits - b->digits;
	return (a->value > b->value) - (a->value < b->value);
}

/* 9 to 10 and 09 to 10 are ranges; 9 to 010 is not. */
static bool follows(const struct split_name *a, const struct split_name *b)
{
	return b->value == a->value + 1 && (a->digits == b->digits || b->name[b->start] != '0');
}

/* Writes names of one family until @out is @width bytes long, and returns how many. */
static size_t put_family(FILE *out, const struct split_name *family, size_t count, size_t width)
{
	size_t done = 0;

	if (count == 1 || !family->digits) {
		fputs(family->name, out);
		return count;
	}
	fprintf(out, "%.*s", family->start, family->name);
	do {
		size_t last = done;

		while (last + 1 < count && follows(&family[last], &family[last + 1]))
			last++;
		fprintf(out, "%c%0*lu", done ? ',' : '[', family[done].digits, family[done].value);
		if (last > done)
			fprintf(out, "-%0*lu", family[last].digits, family[last].value);
		done = last + 1;
	} while (done < count && (width == ANY_WIDTH || (size_t)ftell(out) < width));
	fprintf(out, "]%s", family->name + family->start + family->digits);
	return done;
}

static char *fold_at(char *const *names, size_t count, unsigned int later, size_t width)
{
	struct split_name *splits = xcalloc(count, sizeof(*splits));
	struct name_set families = {};
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);
	size_t done = 0;

	for (size_t i = 0; i < count; i++)
		splits[i] = split_name(names[i], later, &families);
	qsort(splits, count, sizeof(*splits), compare_splits);

	while (done < count) {
		size_t end = done + 1;

		if (done && width != ANY_WIDTH && ftell(out) + strlen(splits[done].name) > width) {
			fprintf(out, " and %zu more", count - done);
			break;
		}
		while (end < count && splits[end].family == splits[done].family)
			end++;
		fputs(done ? ", " : "", out);
		done += put_family(out, &splits[done], end - done, width);
	}
	name_set_free(&families);
	free(splits);
	return buffer_close(&buffer);
}

char *fold_names(char *const *names, size_t count, size_t width)
{
	size_t shortest = SIZE_MAX;
	unsigned int best = 0;

	/* Fold at whichever of the names' numbers gives the shortest text. */
	for (unsigned int later = 0; count > 1 && later < MAX_NUMBERS_TRIED; later++) {
		char *text = fold_at(names, count, later, ANY_WIDTH);

		if (strlen(text) < shortest) {
			shortest = strlen(text);
			best = later;
		}
		free(text);
	}
	return fold_at(names, count, best, width);
}
