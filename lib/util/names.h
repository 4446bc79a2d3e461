/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of case names or host names, and how they fold for display. */
#ifndef VPMU_NAMES_H
#define VPMU_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Distinct strings, numbered from 0 in the order of their arrival. Zeroed, it is empty. */
struct name_set {
	char **names;
	size_t count;
	void *tree; /* tsearch()'s, to find a name's number */
};

/* Returns the number of @name, which is ->count - 1 if it is new. */
size_t name_set_add(struct name_set *set, const char *name);
/* The same, and frees @name. */
size_t name_set_take(struct name_set *set, char *name);
bool name_set_find(const struct name_set *set, const char *name, size_t *number);
void name_set_free(struct name_set *set);

#define FOLD_ALL 0

/*
 * "gp[0-3,6], fixed0", in the notation of ClusterShell's node sets. What would take the text
 * past @width bytes becomes "and 12 more".
 */
char *fold_names(char *const *names, size_t count, size_t width);

#endif
