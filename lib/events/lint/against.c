// SPDX-License-Identifier: GPL-2.0-only
#include "events/lint/against.h"

#include <stdlib.h>

#include "util/multimap.h"

static char *exact_key(const struct lint_finding *finding)
{
	return xasprintf("%d %s %s", finding->check, finding->event ?: "", finding->message);
}

/* Moving the two events of a pair can change which of them is blamed, but adds no fault. */
static char *pair_key(const struct lint_finding *finding)
{
	return finding->shared ? xasprintf("%d %s", finding->check, finding->shared) : NULL;
}

struct side {
	const struct lint_findings *list;
	bool *matched;
};

static void match_findings(struct side *new, struct side *old,
			   char *(*key_of)(const struct lint_finding *))
{
	struct multimap unmatched = { 0 };

	for (size_t i = 0; i < old->list->count; i++) {
		char *key = old->matched[i] ? NULL : key_of(&old->list->items[i]);

		if (key)
			multimap_add(&unmatched, key, &old->list->items[i]);
		free(key);
	}
	for (size_t i = 0; i < new->list->count; i++) {
		char *key = new->matched[i] ? NULL : key_of(&new->list->items[i]);
		const struct lint_finding *match = key ? multimap_take(&unmatched, key) : NULL;

		if (match)
			new->matched[i] = old->matched[match - old->list->items] = true;
		free(key);
	}
	multimap_clear(&unmatched);
}

void lint_add_difference(struct lint_findings *list, const struct lint_findings *new,
			 const struct lint_findings *old)
{
	struct side new_side = { new, xcalloc(new->count, sizeof(bool)) };
	struct side old_side = { old, xcalloc(old->count, sizeof(bool)) };

	match_findings(&new_side, &old_side, exact_key);
	match_findings(&new_side, &old_side, pair_key);
	for (size_t i = 0; i < new->count; i++)
		if (!new_side.matched[i])
			lint_add_copy(list, &new->items[i]);
	free(new_side.matched);
	free(old_side.matched);
}
