// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/events.h"
#include "events/diff.h"
#include "events/encoding.h"
#include "events/read/model_pairs.h"
#include "events/to_json.h"
#include "util/exit_status.h"

#define INDENT "              "

struct diff_run {
	const struct arguments *arguments;
	const char *old_model, *new_model; /* in hand; NULL unless whole trees are compared */
	json_t *changes;
	size_t counts[NR_CHANGE_KINDS], nr_changes, nr_unchanged;
};

static void print_texts(const struct table_event *old, const struct table_event *new)
{
	bool in_detail = descriptions_equal(old->brief, new->brief);

	printf("\n" INDENT "- %s\n" INDENT "+ %s", in_detail ? event_full_text(old) : old->brief,
	       in_detail ? event_full_text(new) : new->brief);
}

static void print_encodings(const struct event_encoding *old, const struct event_encoding *new)
{
	printf("  %s -> %s", encoding_text(old).text, encoding_text(new).text);
	/* perf has one term for all the offcore registers. */
	if (old->field[FIELD_MSR_INDEX] && new->field[FIELD_MSR_INDEX] &&
	    old->field[FIELD_MSR_INDEX] != new->field[FIELD_MSR_INDEX])
		printf(" (MSR 0x%" PRIx64 " -> 0x%" PRIx64 ")", old->field[FIELD_MSR_INDEX],
		       new->field[FIELD_MSR_INDEX]);
}

static void print_change(const struct event_change *change, const char *model)
{
	const struct table_event *event = change->new ?: change->old;

	printf("%-12s  %s%s", change_kind_name(change->kind), model ?: "", model ? ": " : "");
	print_event_name(change->kind == CHANGE_RENAMED ? change->old : event);
	if (change->kind == CHANGE_RENAMED)
		printf(" -> %s", event->name);
	if (change->kind == CHANGE_REENCODED)
		print_encodings(&change->old->written, &event->written);
	else if (change->kind == CHANGE_REASSIGNED)
		printf("  counters %s -> %s", counters_text(change->old->counters).text,
		       counters_text(event->counters).text);
	else if (change->kind == CHANGE_REANNOTATED)
		printf("  %s %s -> %s", change->key,
		       event_attribute(change->old, change->key) ?: "none",
		       event_attribute(event, change->key) ?: "none");
	else if (change->kind == CHANGE_REDESCRIBED)
		print_texts(change->old, event);
	else
		printf("  %s", encoding_text(&event->written).text);
	putchar('\n');
}

static json_t *change_to_json(const struct diff_run *run, const struct event_change *change)
{
	return json_pack("{ss so so ss? so so}", "change", change_kind_name(change->kind), "model",
			 text_to_json(run->new_model ?: run->old_model), "old_model",
			 text_to_json(run->old_model), "key", change->key, "old",
			 event_to_json(change->old), "new", event_to_json(change->new));
}

static void report_changes(struct diff_run *run, const struct table_diff *diff)
{
	const char *old = run->old_model, *new = run->new_model;
	char *model = old && new &&strcmp(old, new) != 0 ? xasprintf("%s -> %s", old, new) :
							   xstrdup(new ?: old);

	for (size_t i = 0; i < diff->nr_changes; i++) {
		const struct event_change *change = &diff->changes[i];

		run->counts[change->kind]++;
		if (run->arguments->format == FORMAT_JSON)
			json_array_append_new(run->changes, change_to_json(run, change));
		else
			print_change(change, model);
	}
	free(model);
	run->nr_changes += diff->nr_changes;
	run->nr_unchanged += diff->nr_unchanged;
}

static bool compare_tables(struct diff_run *run, const struct event_table *old,
			   const struct event_table *new)
{
	bool in_trees = run->old_model || run->new_model;
	bool old_is_hybrid = event_table_is_hybrid(old);
	struct table_diff diff;

	if (!in_trees && !run->arguments->pmu && old_is_hybrid != event_table_is_hybrid(new) &&
	    old->nr_events && new->nr_events) {
		complain(
			"%s has a hybrid's PMUs; pick one with --pmu, such as cpu_core or cpu_atom",
			old_is_hybrid ? old->path : new->path);
		return false;
	}
	if (old->nr_events && new->nr_events &&
	    event_table_lists_counters(old) != event_table_lists_counters(new))
		complain("warning: %s lists no counters, so they are not compared",
			 event_table_lists_counters(old) ? new->path : old->path);
	diff = diff_tables(old, new, !run->arguments->pmu);
	report_changes(run, &diff);
	free(diff.changes);
	return true;
}

/* A model with no name has no events. */
static struct event_table *load(const struct diff_run *run, const struct table_model *model)
{
	char *error = NULL;
	struct event_table *table =
		model->name ? table_model_load(model, &error) : xcalloc(1, sizeof(*table));

	if (!table) {
		complain("%s", error);
		free(error);
		return NULL;
	}
	warn_of_left_out_events(table);
	if (run->arguments->pmu)
		event_table_keep_pmu(table, run->arguments->pmu);
	return table;
}

static bool compare_models(struct diff_run *run, const struct table_model *old_model,
			   const struct table_model *new_model)
{
	struct event_table *old = load(run, old_model), *new = old ? load(run, new_model) : NULL;
	bool ok = new ? compare_tables(run, old, new) : false;

	event_table_free(old);
	event_table_free(new);
	return ok;
}

static bool compare_trees(struct diff_run *run, const struct table_source *old,
			  const struct table_source *new, char **error)
{
	struct model_pairs models;
	bool ok = pair_models(&models, old, new, error);

	for (size_t i = 0; ok && i < models.count; i++) {
		const struct model_pair *pair = &models.pairs[i];

		run->old_model = pair->old.name;
		run->new_model = pair->new.name;
		ok = compare_models(run, &pair->old, &pair->new);
	}
	model_pairs_release(&models);
	return ok;
}

static bool compare_paths(struct diff_run *run, const char *old_path, const char *new_path)
{
	const struct cpu_id *cpu = run->arguments->cpu_id;
	struct table_source old = { 0 }, new = { 0 };
	char *error = NULL;
	bool ok;

	if (!cpu && is_table_tree(old_path) && is_table_tree(new_path))
		ok = table_source_open(&old, old_path, NULL, &error) &&
		     table_source_open(&new, new_path, NULL, &error) &&
		     compare_trees(run, &old, &new, &error);
	else
		ok = table_source_open(&old, old_path, cpu_for_table(old_path, cpu), &error) &&
		     table_source_open(&new, new_path, cpu_for_table(new_path, cpu), &error) &&
		     compare_models(run, &old.models[0], &new.models[0]);
	if (error)
		complain("%s", error);
	free(error);
	table_source_release(&old);
	table_source_release(&new);
	return ok;
}

static void print_summary(const struct diff_run *run)
{
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		if (kind <= CHANGE_REDESCRIBED || run->counts[kind])
			printf("%zu %s, ", run->counts[kind], change_kind_name(kind));
	printf("%zu unchanged\n", run->nr_unchanged);
}

static void print_json(const struct diff_run *run)
{
	json_t *summary = json_object();

	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		json_object_set_new(summary, change_kind_name(kind),
				    json_integer(run->counts[kind]));
	json_object_set_new(summary, "unchanged", json_integer(run->nr_unchanged));
	print_events_json(json_pack("{so sO}", "summary", summary, "changes", run->changes));
}

static int diff_main(struct arguments *args)
{
	struct diff_run run = { .arguments = args };
	bool ok;

	run.changes = json_array();
	ok = compare_paths(&run, args->operands[0], args->operands[1]);
	if (ok && args->format == FORMAT_JSON)
		print_json(&run);
	else if (ok)
		print_summary(&run);
	json_decref(run.changes);
	if (!ok)
		return EXIT_USAGE;
	return run.nr_changes ? EXIT_FAILED : EXIT_PASSED;
}

const struct command events_diff_command = {
	.name = "events diff",
	.summary = "compare two tables, in the same format or not",
	.synopsis = "OLD NEW [OPTION...]",
	.description =
		"Lists the core events that were added, removed, renamed (the same encoding under\n"
		"a new name), re-encoded, re-described, re-assigned to other counters, or\n"
		"re-annotated (any other key). The tables may differ in format. Two trees are\n"
		"compared model by model, paired by CPU id, unless --cpu-id picks one.\n",
	.epilogue = "Like diff(1), exits 1 if the tables differ, and 2 if one cannot be read.\n",
	.options = { [OPTION_CPU_ID] = USUAL_HELP,
		     [OPTION_PMU] = USUAL_HELP,
		     [OPTION_FORMAT] = USUAL_HELP },
	.formats = FORMAT_BIT(JSON),
	.min_operands = 2,
	.max_operands = 2,
	.operand_error = "name two tables, the old and the new",
	.main = diff_main,
};
