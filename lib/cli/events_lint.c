// SPDX-License-Identifier: GPL-2.0-only
/*
 * "vpmu-check events lint" reports the mistakes in event tables, or with --against only those that
 * an older table lacks. A tree has the tables of many CPU models, and each of them is checked.
 */
#include <stdio.h>

#include "cli/events.h"
#include "events/lint/lint.h"
#include "report/describe.h"

struct lint_run {
	const struct arguments *args;
	struct table_source old; /* what --against names */
	/* What is being checked. If @old_model is NULL, every finding in @model is new. */
	const char *path;
	const struct table_model *model, *old_model;
	size_t nr_tables, nr_events, nr_errors, nr_advice;
	json_t *findings, *unreadable;
};

/* Calls @function(@run). If a table cannot be read, says why and returns false; lint goes on. */
static bool try_reading(void (*function)(void *), struct lint_run *run)
{
	const char *error = catch_error(function, run);

	if (error) {
		complain("%s", error);
		json_array_append_new(run->unreadable, json_text(error));
	}
	return !error;
}

static void print_finding(const struct finding *finding, const char *level)
{
	printf("%s:%u: %s: ", finding->where.file, finding->where.line, level);
	if (finding->event)
		printf("%s: ", finding->event);
	fputs(finding->message, stdout);
	if (finding->related.file && !strcmp(finding->related.file, finding->where.file))
		printf("; see line %u", finding->related.line);
	else if (finding->related.file)
		printf("; see %s:%u", finding->related.file, finding->related.line);
	printf(" [%s]\n", finding->check);
}

static json_t *finding_to_json(const struct finding *finding, const char *level)
{
	return json_pack("{so si ss ss so so so}", "file", json_text(finding->where.file), "line",
			 finding->where.line, "level", level, "check", finding->check, "event",
			 json_text(finding->event), "message", json_text(finding->message),
			 "related", location_to_json(finding->related));
}

static void report_finding(struct lint_run *run, const struct finding *finding)
{
	const char *level = finding->is_advice ? "advice" : "error";

	run->nr_errors += !finding->is_advice;
	run->nr_advice += finding->is_advice;
	if (run->args->no_advice && finding->is_advice)
		return;
	if (run->args->format == FORMAT_JSON)
		json_array_append_new(run->findings, finding_to_json(finding, level));
	else
		print_finding(finding, level);
}

static void lint_model(void *context)
{
	struct lint_run *run = context;
	struct event_table *table = load_event_table(run->model, NULL);
	struct findings findings = lint_table(table);

	if (run->old_model)
		findings = findings_added(lint_table(load_event_table(run->old_model, NULL)),
					  findings);
	for_each_item(finding, findings.items, findings.count)
		report_finding(run, finding);
	run->nr_tables++;
	run->nr_events += table->nr_events;
}

static bool share_a_model_name(const struct table_source *a, const struct table_source *b)
{
	for_each_item(model, a->models, a->nr_models)
		if (model_named(b, model->name))
			return true;
	return false;
}

static const struct table_model *old_model_by_cpu(struct model_pairs by_cpu, const char *name)
{
	for_each_item(pair, by_cpu.pairs, by_cpu.count)
		if (pair->old.name && model_has_table(&pair->new, name))
			return &pair->old;
	return NULL;
}

/*
 * Old and new models pair by name, and by CPU id only if the trees share no name, as Linux and
 * perfmon do not. A new model often starts as a copy of the one that its CPUs had before, and the
 * faults that it copies must count as new.
 */
static void lint_path(void *context)
{
	struct lint_run *run = context;
	struct table_source source = open_table_source(run->path, run->args->cpu_id);
	bool one_each = run->old.nr_models == 1 && source.nr_models == 1;
	bool two_trees = source.mapfile && run->old.mapfile;
	struct model_pairs by_cpu = { 0 };

	if (two_trees && !one_each && !share_a_model_name(&source, &run->old))
		by_cpu = pair_models(&run->old, &source);
	for_each_item(model, source.models, source.nr_models) {
		size_t mark = pool_mark();

		run->model = model;
		run->old_model = one_each ? run->old.models : model_named(&run->old, model->name);
		run->old_model = run->old_model ?: old_model_by_cpu(by_cpu, model->name);
		if (!run->old_model && run->args->against && !two_trees)
			throw_at(
				whole_file(run->path),
				"cannot tell which model of the tree to compare; pick one with --cpu-id");
		try_reading(lint_model, run);
		pool_release(mark);
	}
}

static void open_old_table(void *context)
{
	struct lint_run *run = context;

	run->old = open_table_source(run->args->against, run->args->cpu_id);
}

static void print_summary(const struct lint_run *run)
{
	fflush(stdout);
	if (run->args->format == FORMAT_JSON)
		print_events_json(json_pack(
			"{s{sI sI sI sI} sO sO}", "summary", "tables", (json_int_t)run->nr_tables,
			"events", (json_int_t)run->nr_events, "errors", (json_int_t)run->nr_errors,
			"advice", (json_int_t)run->nr_advice, "unreadable", run->unreadable,
			"findings", run->findings));
	else if (run->nr_tables)
		fprintf(stderr,
			"%zu %serror%s and %zu piece%s of advice in %zu core event%s of %zu table%s\n",
			run->nr_errors, run->args->against ? "new " : "", plural(run->nr_errors),
			run->nr_advice, plural(run->nr_advice), run->nr_events,
			plural(run->nr_events), run->nr_tables, plural(run->nr_tables));
}

static int lint_main(struct arguments *args)
{
	struct lint_run run = { .args = args };

	if (args->against && args->nr_operands > 1)
		return usage_error(args, "--against takes one table to compare with it");
	run.findings = pool_json(json_array());
	run.unreadable = pool_json(json_array());
	if (!args->against || try_reading(open_old_table, &run)) {
		for_each_item(path, args->operands, args->nr_operands) {
			run.path = *path;
			try_reading(lint_path, &run);
		}
	}
	print_summary(&run);
	if (json_array_size(run.unreadable))
		return EXIT_USAGE;
	return run.nr_errors ? EXIT_FAILED : EXIT_PASSED;
}

const struct command events_lint_command = {
	.name = "events lint",
	.summary = "find mistakes in a table, or only those that a patch adds",
	.synopsis = "TABLE... [OPTION...]",
	.description =
		"Finds mistakes in event tables, and prints each as \"file:line: level: message\".\n"
		"The level is error, or advice where a check is often wrong. In a tree of tables,\n"
		"it checks every CPU model's.\n",
	.epilogue = "Exits 1 if there are errors, and 2 if a table cannot be read.\n",
	.options = { [OPTION_CPU_ID] = "in a tree of tables, check only this CPU's",
		     [OPTION_AGAINST] = USUAL_HELP,
		     [OPTION_NO_ADVICE] = USUAL_HELP,
		     [OPTION_FORMAT] = USUAL_HELP },
	.formats = FORMAT_BIT(JSON),
	.min_operands = 1,
	.max_operands = UNLIMITED_OPERANDS,
	.operand_error = "name a table, such as the Linux source tree",
	.main = lint_main,
};
