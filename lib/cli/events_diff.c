// SPDX-License-Identifier: GPL-2.0-only
/*
 * "vpmu-check events diff" prints how two event tables differ. Given two trees, each of which has
 * the tables of many CPU models, it compares them model by model.
 */
#include <inttypes.h>
#include <stdio.h>

#include "cli/events.h"
#include "events/diff.h"

#define INDENT "              "

static const char *const change_names[NR_CHANGE_KINDS] = {
	[CHANGE_ADDED] = "added",
	[CHANGE_REMOVED] = "removed",
	[CHANGE_RENAMED] = "renamed",
	[CHANGE_REENCODED] = "re-encoded",
	[CHANGE_REDESCRIBED] = "re-described",
	[CHANGE_REASSIGNED] = "re-assigned",
	[CHANGE_REANNOTATED] = "re-annotated",
};

struct diff_run {
	const struct arguments *args;
	bool of_trees;
	json_t *changes;
	size_t counts[NR_CHANGE_KINDS], nr_changes, nr_unchanged;
};

static void print_encodings(struct event_encoding old, struct event_encoding new)
{
	uint64_t old_msr = old.field[FIELD_MSR_INDEX], new_msr = new.field[FIELD_MSR_INDEX];

	printf("  %s -> %s", encoding_text(old), encoding_text(new));
	/* perf has one term for all the offcore registers, so the two texts may be the same. */
	if (old_msr && new_msr && old_msr != new_msr)
		printf(" (MSR 0x%" PRIx64 " -> 0x%" PRIx64 ")", old_msr, new_msr);
}

static void print_change(const struct event_change *change, const char *model)
{
	const struct table_event *old = change->old, *new = change->new ?: old;

	printf("%-12s  %s%s%s", change_names[change->kind], model ?: "", model ? ": " : "",
	       full_event_name(change->kind == CHANGE_RENAMED ? old : new));
	if (change->kind == CHANGE_RENAMED)
		printf(" -> %s", new->name);
	if (change->kind == CHANGE_REENCODED)
		print_encodings(old->in_file, new->in_file);
	else if (change->kind == CHANGE_REASSIGNED)
		printf("  counters %s -> %s", counters_text(old->counters),
		       counters_text(new->counters));
	else if (change->kind == CHANGE_REANNOTATED)
		printf("  %s %s -> %s", change->key, event_attribute(old, change->key) ?: "none",
		       event_attribute(new, change->key) ?: "none");
	else if (change->kind != CHANGE_REDESCRIBED)
		printf("  %s", encoding_text(new->in_file));
	else if (descriptions_equal(old->brief, new->brief))
		printf("\n" INDENT "- %s\n" INDENT "+ %s", event_full_text(old),
		       event_full_text(new));
	else
		printf("\n" INDENT "- %s\n" INDENT "+ %s", old->brief, new->brief);
	putchar('\n');
}

/* The models' names are NULL unless two trees are compared, or where one tree lacks the model. */
static void report_changes(struct diff_run *run, struct table_diff diff, const char *old_model,
			   const char *new_model)
{
	const char *model = new_model ?: old_model, *label = model;

	if (old_model && strcmp(old_model, model) != 0)
		label = pool_printf("%s -> %s", old_model, model);
	for_each_item(change, diff.changes, diff.nr_changes) {
		run->counts[change->kind]++;
		if (run->args->format != FORMAT_JSON)
			print_change(change, label);
		else
			json_array_append_new(run->changes,
					      json_pack("{ss so so ss? so so}", "change",
							change_names[change->kind], "model",
							json_text(model), "old_model",
							json_text(old_model), "key", change->key,
							"old", event_to_json(change->old), "new",
							event_to_json(change->new)));
	}
	run->nr_changes += diff.nr_changes;
	run->nr_unchanged += diff.nr_unchanged;
}

static void compare_models(struct diff_run *run, const struct table_model *old_model,
			   const struct table_model *new_model)
{
	static const struct event_table empty;
	size_t mark = pool_mark();
	const struct event_table *old =
		old_model->name ? load_and_warn(old_model, run->args) : &empty;
	const struct event_table *new =
		new_model->name ? load_and_warn(new_model, run->args) : &empty;
	bool both_have_events = old->nr_events && new->nr_events;

	if (both_have_events && !run->of_trees && !run->args->pmu &&
	    old->is_hybrid != new->is_hybrid)
		throw_at(
			whole_file(old->is_hybrid ? old->path : new->path),
			"this table is for a hybrid CPU; pick one PMU with --pmu, such as cpu_core or cpu_atom");
	if (both_have_events && old->lists_counters != new->lists_counters)
		complain("warning: %s lists no counters, so they are not compared",
			 old->lists_counters ? new->path : old->path);
	report_changes(run, diff_tables(old, new, !run->args->pmu),
		       run->of_trees ? old_model->name : NULL,
		       run->of_trees ? new_model->name : NULL);
	pool_release(mark);
}

static void print_summary(const struct diff_run *run)
{
	json_t *summary;

	if (run->args->format != FORMAT_JSON) {
		/* The last two kinds are rare, so the text mentions them only if there are some. */
		for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
			if (kind <= CHANGE_REDESCRIBED || run->counts[kind])
				printf("%zu %s, ", run->counts[kind], change_names[kind]);
		printf("%zu unchanged\n", run->nr_unchanged);
		return;
	}
	summary = json_object();
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		json_object_set_new(summary, change_names[kind], json_integer(run->counts[kind]));
	json_object_set_new(summary, "unchanged", json_integer(run->nr_unchanged));
	print_events_json(json_pack("{so sO}", "summary", summary, "changes", run->changes));
}

static int diff_main(struct arguments *args)
{
	const char *old_path = args->operands[0], *new_path = args->operands[1];
	struct diff_run run = { .args = args, .changes = pool_json(json_array()) };

	run.of_trees = !args->cpu_id && find_mapfile(old_path) && find_mapfile(new_path);
	if (run.of_trees) {
		struct table_source old = open_table_source(old_path, NULL);
		struct table_source new = open_table_source(new_path, NULL);
		struct model_pairs models = pair_models(&old, &new);

		for_each_item(pair, models.pairs, models.count)
			compare_models(&run, &pair->old, &pair->new);
	} else {
		const struct table_model *old = find_table_model(old_path, args->cpu_id);

		compare_models(&run, old, find_table_model(new_path, args->cpu_id));
	}
	print_summary(&run);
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
