// SPDX-License-Identifier: GPL-2.0-only
#include "compare/comparison.h"

#include <stdlib.h>

#include "util/array.h"
#include "util/names.h"

#define UNCHANGED NR_CHANGE_KINDS

/* A known issue is still wrong in the guest, whatever a list says of it. */
static bool is_wrong(const struct case_result *c)
{
	return c->status == STATUS_FAIL || c->status == STATUS_TIMEOUT || c->status == STATUS_KNOWN;
}

static bool judged_kvm(const struct case_result *c)
{
	return c->status == STATUS_PASS || is_wrong(c);
}

static bool was_sound(const struct case_result *c)
{
	return (c->status == STATUS_PASS && !case_is_flaky(c)) || c->status == STATUS_SKIP;
}

static enum change_kind classify(const struct case_result *old, const struct case_result *new)
{
	if (!old || !new)
		return old ? CHANGE_MISSING : CHANGE_NEW;
	if (judged_kvm(old) && !judged_kvm(new))
		return old->status == STATUS_PASS && new->status == STATUS_SKIP ?
			       CHANGE_PASS_BECAME_SKIP :
			       CHANGE_NO_LONGER_TESTED;
	if (case_is_flaky(old) || case_is_flaky(new))
		return CHANGE_FLAKY;
	if (old->status == new->status)
		return UNCHANGED;
	if (was_sound(old) && is_wrong(new))
		return CHANGE_REGRESSED;
	return is_wrong(old) && new->status == STATUS_PASS ? CHANGE_FIXED : CHANGE_OTHER;
}

static void add_pair(struct comparison *comparison, const char *name, const struct case_result *old,
		     const struct case_result *new)
{
	enum change_kind kind = classify(old, new);
	struct change_list *list;

	if (kind == UNCHANGED) {
		comparison->nr_unchanged++;
		comparison->nr_still_failing += is_wrong(new);
		return;
	}
	list = &comparison->changes[kind];
	list->items = grow_array(list->items, list->count, sizeof(*list->items));
	list->items[list->count++] = (struct change){ name, old, new };
	if (kind == CHANGE_REGRESSED || (kind == CHANGE_FLAKY && was_sound(old)))
		comparison->nr_regressions++;
	if (old && judged_kvm(old) && !(new &&judged_kvm(new)))
		comparison->nr_lost++;
}

struct comparison compare_results(const struct run_result *old, const struct run_result *new)
{
	struct comparison comparison = {
		.old = old,
		.new = new,
		.hosts = diff_hosts(&old->host, &new->host),
		.guest_losses = diff_guest_losses(&old->host, &new->host),
	};
	bool *paired = xcalloc(old->nr_cases, sizeof(*paired));
	struct name_set old_names = {};

	for (size_t i = 0; i < old->nr_cases; i++)
		name_set_add(&old_names, old->cases[i].name);
	for (size_t i = 0; i < new->nr_cases; i++) {
		size_t number;
		bool found = name_set_find(&old_names, new->cases[i].name, &number);

		add_pair(&comparison, new->cases[i].name, found ? &old->cases[number] : NULL,
			 &new->cases[i]);
		if (found) {
			paired[number] = true;
			add_grown_costs(&comparison.costs, &old->cases[number], &new->cases[i]);
		}
	}
	for (size_t i = 0; i < old->nr_cases; i++)
		if (!paired[i])
			add_pair(&comparison, old->cases[i].name, &old->cases[i], NULL);
	name_set_free(&old_names);
	free(paired);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->costs.items);
	host_diff_free(&comparison->hosts);
	host_diff_free(&comparison->guest_losses);
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		free(comparison->changes[kind].items);
}
