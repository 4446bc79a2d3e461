// SPDX-License-Identifier: GPL-2.0-only
/* Prints a comparison of the results OLD and NEW as JSON, which docs/using/formats.md describes. */
#include "report/compare/comparison.h"
#include "results/store.h"

#define COMPARISON_FORMAT_VERSION 1

/* Each of these three makes an object whose first member has the key @name_key. */
static json_t *text_json(const struct row *row, const char *name_key)
{
	return json_pack("{s:o}", name_key, json_text(row->text));
}

static json_t *change_json(const struct row *row, const char *name_key)
{
	const struct change *change = (const struct change *)row;

	/* jansson leaves out an "o*" member whose value is NULL. */
	return json_pack("{s:o, s:o, s:o, s:o*, s:o*}", name_key, json_text(row->label), "old",
			 json_text(change->old), "new", json_text(change->new), "source",
			 change->source ? json_text(change->source) : NULL, "check",
			 change->check ? json_text(change->check) : NULL);
}

static json_t *cost_json(const struct row *row, const char *name_key)
{
	const struct grown_cost *cost = (const struct grown_cost *)row;

	return json_pack("{s:o, s:o, s:I, s:I, s:o}", name_key, json_text(row->label),
			 "measurement", json_text(cost->measurement), "old", (json_int_t)cost->old,
			 "new", (json_int_t)cost->new, "unit", json_text(cost->unit));
}

/* Each item of @rows starts with a struct row. Its object also gets the row's hosts. */
static void add_array(json_t *root, const char *key, const struct list *rows,
		      json_t *(*to_json)(const struct row *, const char *), const char *name_key)
{
	json_t *array = json_array();

	for_each_in_list(struct row, row, rows) {
		json_t *object = to_json(row, name_key),
		       *names = row->hosts.count ? json_array() : NULL;

		for_each_in_list(struct report_host, host, &row->hosts)
			json_array_append_new(names, json_text(host->name));
		if (names)
			json_object_set_new(object, "hosts", names);
		json_array_append_new(array, object);
	}
	json_object_set_new(root, key, array);
}

void comparison_print_json(const struct comparison *comparison)
{
	json_t *hosts = comparison->folders ? json_array() : NULL;
	json_t *root = json_pack("{s:i, s:s, s:o*}", "format_version", COMPARISON_FORMAT_VERSION,
				 "verdict", verdict_name(comparison->doc.verdict), "hosts", hosts);

	for_each_in_list(struct report_host, host, &comparison->doc.hosts)
		if (hosts)
			json_array_append_new(hosts,
					      json_pack("{s:o, s:s}", "name", json_text(host->name),
							"verdict", verdict_name(host->verdict)));
	add_array(root, "not_run", &comparison->unusable, text_json, "reason");
	add_array(root, "warnings", &comparison->warnings, text_json, "reason");
	add_array(root, "host_differences", &comparison->host_changes, change_json, "what");
	add_array(root, "smaller_guest_pmu", &comparison->lost_pmu_features, change_json, "what");
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		add_array(root, change_names[kind].key, &comparison->case_changes[kind],
			  change_json, "name");
	add_array(root, "costlier", &comparison->grown_costs, cost_json, "name");
	json_object_set_new(root, "unchanged", json_integer(comparison->tallies[TALLY_UNCHANGED]));
	json_dumpf(root, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(root);
}
