// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/comparison.h"
#include "results/json_output.h"

#define COMPARISON_FORMAT_VERSION 1

/* Appends @item, with the names of @hosts where two folders are compared. */
static void append(json_t *array, json_t *item, const struct comparison *comparison,
		   const struct host_list *hosts)
{
	if (compares_folders(comparison)) {
		json_t *names = json_array();

		for (size_t i = 0; i < hosts->count; i++)
			json_array_append_new(names,
					      json_text(comparison->host_names[hosts->numbers[i]]));
		json_object_set_new(item, "hosts", names);
	}
	json_array_append_new(array, item);
}

static json_t *reasons_json(const struct comparison *comparison, const struct remarks *remarks)
{
	json_t *array = json_array();

	for (size_t i = 0; i < remarks->texts.count; i++)
		append(array, json_pack("{s:o}", "reason", json_text(remarks->texts.names[i])),
		       comparison, &remarks->hosts[i]);
	return array;
}

static json_t *differences_json(const struct comparison *comparison,
				const struct host_changes *changes)
{
	json_t *array = json_array();

	for (size_t i = 0; i < changes->seen.texts.count; i++) {
		const struct host_difference *d = &changes->items[i];

		append(array,
		       json_pack("{s:o, s:o, s:o}", "what", json_text(d->what), "old",
				 json_text(d->before), "new", json_text(d->after)),
		       comparison, &changes->seen.hosts[i]);
	}
	return array;
}

static json_t *changes_json(const struct comparison *comparison, const struct changes *changes)
{
	json_t *array = json_array();

	for (size_t i = 0; i < changes->seen.texts.count; i++) {
		const struct change *c = &changes->items[i];
		json_t *object = json_pack("{s:o, s:o, s:o}", "name", json_text(c->name), "old",
					   json_text(c->old), "new", json_text(c->new));

		if (c->source)
			json_object_set_new(object, "source", json_text(c->source));
		if (c->check)
			json_object_set_new(object, "check", json_text(c->check));
		append(array, object, comparison, &changes->seen.hosts[i]);
	}
	return array;
}

static json_t *costs_json(const struct comparison *comparison)
{
	const struct cost_changes *costs = &comparison->costs;
	json_t *array = json_array();

	for (size_t i = 0; i < costs->seen.texts.count; i++) {
		const struct grown_cost *c = &costs->items[i];

		append(array,
		       json_pack("{s:o, s:o, s:I, s:I, s:o}", "name", json_text(c->name),
				 "measurement", json_text(c->new.name), "old",
				 (json_int_t)cost_median(&c->old), "new",
				 (json_int_t)cost_median(&c->new), "unit", json_text(c->new.unit)),
		       comparison, &costs->seen.hosts[i]);
	}
	return array;
}

static json_t *verdicts_json(const struct comparison *comparison)
{
	json_t *array = json_array();

	for (size_t i = 0; i < comparison->nr_hosts; i++)
		json_array_append_new(
			array, json_pack("{s:o, s:s}", "name", json_text(comparison->host_names[i]),
					 "verdict", verdict_name(comparison->hosts[i].verdict)));
	return array;
}

void comparison_print_json(const struct comparison *comparison, FILE *out)
{
	static const char *const keys[NR_CHANGE_KINDS] = {
		[CHANGE_REGRESSED] = "regressed",
		[CHANGE_ACCEPTED] = "accepted",
		[CHANGE_FIXED] = "fixed",
		[CHANGE_PASS_BECAME_SKIP] = "pass_became_skip",
		[CHANGE_NO_LONGER_TESTED] = "no_longer_tested",
		[CHANGE_MISSING] = "missing",
		[CHANGE_NEW] = "new",
		[CHANGE_FLAKY] = "flaky",
		[CHANGE_OTHER] = "other",
	};
	json_t *root = json_pack("{s:i, s:s}", "format_version", COMPARISON_FORMAT_VERSION,
				 "verdict", verdict_name(comparison_verdict(comparison)));

	if (compares_folders(comparison))
		json_object_set_new(root, "hosts", verdicts_json(comparison));
	json_object_set_new(root, "not_run", reasons_json(comparison, &comparison->gaps));
	json_object_set_new(root, "warnings", reasons_json(comparison, &comparison->warnings));
	json_object_set_new(root, "host_differences",
			    differences_json(comparison, &comparison->differences));
	json_object_set_new(root, "smaller_guest_pmu",
			    differences_json(comparison, &comparison->guest_losses));
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		json_object_set_new(root, keys[kind],
				    changes_json(comparison, &comparison->changes[kind]));
	json_object_set_new(root, "costlier", costs_json(comparison));
	json_object_set_new(root, "unchanged", json_integer(comparison->counts.unchanged));
	json_dumpf(root, out, JSON_INDENT(2));
	fputc('\n', out);
	json_decref(root);
}
