// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/case_names.h"

#include <stdlib.h>
#include <string.h>

#include "events/table.h"
#include "events/text.h"

/* No "-", so that only a number can add one, and a numbered name is never taken. */
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_."

/* Returns 1 for the first use of @name, 2 for the second, and so on. */
static size_t count_use(struct case_namer *namer, const char *name)
{
	char *key = event_loose_name(name);
	size_t uses = multimap_add(&namer->uses, key, NULL);

	free(key);
	return uses;
}

char *case_name_for(struct case_namer *namer, const char *test, const char *event)
{
	char *name = lower_case(xasprintf("%s.%s", test, event)), *numbered;
	size_t uses;

	for (char *c = name; *c; c++)
		if (!strchr(PLAIN_CHARACTERS, *c))
			*c = '_';
	uses = count_use(namer, name);
	if (uses == 1)
		return name;
	numbered = xasprintf("%s-%zu", name, uses);
	free(name);
	return numbered;
}

void case_namer_release(struct case_namer *namer)
{
	multimap_clear(&namer->uses);
}
