// SPDX-License-Identifier: GPL-2.0-only
#include "compare/comparison.h"
#include "results/json_output.h"

#define COMPARISON_FORMAT_VERSION 1

static json_t *diff_json(const struct host_diff *diff)
{
	json_t *array = json_array();

	for (const struct host_difference *d = diff->items; d < diff->items + diff->count; d++)
		json_array_append_new(
			array, json_pack("{s:o, s:o, s:o}", "what", json_text(d->what), "old",
					 json_text(d->before), "new", json_text(d->after)));
	return array;
}

static json_t *status_json(const struct case_result *c)
{
	return json_text(c ? status_name(c->status) : NULL);
}

static json_t *change_json(const struct change *c)
{
	json_t *object = json_pack("{s:o, s:o, s:o}", "name", json_text(c->name), "old",
				   status_json(c->old), "new", status_json(c->new));

	if (c->new && c->new->source)
		json_object_set_new(object, "source", json_text(c->new->source));
	if (c->new && c->new->check)
		json_object_set_new(object, "check", json_text(c->new->check));
	return object;
}

static json_t *changes_json(const struct change_list *list)
{
	json_t *array = json_array();

	for (const struct change *c = list->items; c < list->items + list->count; c++)
		json_array_append_new(array, change_json(c));
	return array;
}

static json_t *costs_json(const struct grown_costs *costs)
{
	json_t *array = json_array();

	for (const struct grown_cost *c = costs->items; c < costs->items + costs->count; c++)
		json_array_append_new(array, json_pack("{s:o, s:o, s:I, s:I, s:o}", "name",
						       json_text(c->name), "measurement",
						       json_text(c->new->name), "old",
						       (json_int_t)cost_median(c->old), "new",
						       (json_int_t)cost_median(c->new), "unit",
						       json_text(c->new->unit)));
	return array;
}

void comparison_print_json(const struct comparison *comparison, FILE *out)
{
	static const char *const keys[NR_CHANGE_KINDS] = {
		[CHANGE_REGRESSED] = "regressed",
		[CHANGE_FIXED] = "fixed",
		[CHANGE_PASS_BECAME_SKIP] = "pass_became_skip",
		[CHANGE_NO_LONGER_TESTED] = "no_longer_tested",
		[CHANGE_MISSING] = "missing",
		[CHANGE_NEW] = "new",
		[CHANGE_FLAKY] = "flaky",
		[CHANGE_OTHER] = "other",
	};
	json_t *root = json_object();

	json_object_set_new(root, "format_version", json_integer(COMPARISON_FORMAT_VERSION));
	json_object_set_new(root, "host_differences", diff_json(&comparison->hosts));
	json_object_set_new(root, "smaller_guest_pmu", diff_json(&comparison->guest_losses));
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		json_object_set_new(root, keys[kind], changes_json(&comparison->changes[kind]));
	json_object_set_new(root, "costlier", costs_json(&comparison->costs));
	json_object_set_new(root, "unchanged", json_integer(comparison->nr_unchanged));
	json_dumpf(root, out, JSON_INDENT(2));
	fputc('\n', out);
	json_decref(root);
}
