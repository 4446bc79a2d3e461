/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of case names or host names, and a short way to print a list of names. */
#ifndef VPMU_NAMES_H
#define VPMU_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Distinct strings, numbered from 0 in the order of their arrival. A zeroed set is empty. */
struct name_set {
	char **names;
	size_t count;
	struct json_t *numbers; /* a jansson object, used as a hash table from name to number */
};

/* Returns the number of @name, which is ->count - 1 if it is new. */
size_t name_set_add(struct name_set *set, const char *name);
/* Calls name_set_add(), and then frees @name. */
size_t name_set_take(struct name_set *set, char *name);
bool name_set_find(const struct name_set *set, const char *name, size_t *number);
void name_set_free(struct name_set *set);

#define ANY_WIDTH 0

/*
 * Returns a text such as "gp[0-3,6], fixed0", in the notation of ClusterShell's node sets. Unless
 * @width is ANY_WIDTH, the names that would take it past @width bytes become "and 12 more".
 */
char *fold_names(char *const *names, size_t count, size_t width);

#endif
