// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/events.h"
#include "events/lint/against.h"
#include "events/lint/lint.h"
#include "events/read/model_pairs.h"
#include "events/to_json.h"
#include "report/describe.h"
#include "util/exit_status.h"

struct lint_run {
	const struct arguments *arguments;
	struct table_source old; /* of --against */
	struct lint_findings findings;
	size_t nr_tables, nr_events, nr_errors, nr_advice;
	json_t *unreadable; /* the message for each */
};

static void note_unreadable(struct lint_run *run, char *error)
{
	complain("%s", error);
	json_array_append_new(run->unreadable, text_to_json(error));
	free(error);
}

static bool lint_model(struct lint_run *run, const struct table_model *model,
		       struct lint_findings *findings, size_t *nr_events)
{
	char *error = NULL;
	struct event_table *table = table_model_load(model, &error);

	if (!table) {
		note_unreadable(run, error);
		return false;
	}
	lint_table(table, findings);
	*nr_events = table->nr_events;
	event_table_free(table);
	return true;
}

/* @old is NULL if everything in @model is new. */
static void lint_against(struct lint_run *run, const struct table_model *model,
			 const struct table_model *old)
{
	struct lint_findings now = { 0 }, before = { 0 };
	size_t nr_events, unused;

	if (lint_model(run, model, &now, &nr_events) &&
	    (!old || lint_model(run, old, &before, &unused))) {
		lint_sort(&now);
		lint_add_difference(&run->findings, &now, &before);
		run->nr_tables++;
		run->nr_events += nr_events;
	}
	lint_clear(&now);
	lint_clear(&before);
}

/* Linux and perfmon have no name in common. */
static bool name_models_alike(const struct table_source *a, const struct table_source *b)
{
	for (size_t i = 0; i < a->nr_models; i++)
		if (table_source_find(b, a->models[i].name))
			return true;
	return false;
}

static const struct table_model *old_model_by_cpu(const struct model_pairs *by_cpu,
						  const char *name)
{
	for (size_t i = 0; i < by_cpu->count; i++)
		if (by_cpu->pairs[i].old.name && model_has_table(&by_cpu->pairs[i].new, name))
			return &by_cpu->pairs[i].old;
	return NULL;
}

/*
 * Names come before CPU ids here: a new model often starts as a copy of the one that its CPUs had
 * before, and the faults that it copies are the patch's too.
 */
static void lint_models(struct lint_run *run, const char *path, const struct table_source *source,
			char **error)
{
	bool one_each = run->old.nr_models == 1 && source->nr_models == 1;
	bool two_trees = source->mapfile && run->old.mapfile, ok = true;
	struct model_pairs by_cpu = { 0 };

	if (two_trees && !one_each && !name_models_alike(source, &run->old))
		ok = pair_models(&by_cpu, &run->old, source, error);
	for (size_t i = 0; ok && i < source->nr_models; i++) {
		const char *name = source->models[i].name;
		const struct table_model *old = one_each ? &run->old.models[0] :
						table_source_find(&run->old, name) ?:
							   old_model_by_cpu(&by_cpu, name);

		if (old || !run->arguments->against || two_trees)
			lint_against(run, &source->models[i], old);
		else
			ok = fail_at(
				error, whole_file(path),
				"cannot tell which model of the tree to compare; pick one with --cpu-id");
	}
	model_pairs_release(&by_cpu);
}

static void lint_path(struct lint_run *run, const char *path)
{
	struct table_source source;
	char *error = NULL;

	if (table_source_open(&source, path, run->arguments->cpu_id, &error))
		lint_models(run, path, &source, &error);
	if (error)
		note_unreadable(run, error);
	table_source_release(&source);
}

static const char *level_of(const struct lint_finding *finding)
{
	return lint_is_error(finding) ? "error" : "advice";
}

static void print_finding(const struct lint_finding *finding)
{
	printf("%s:%u: %s: ", finding->where.file, finding->where.line, level_of(finding));
	if (finding->event)
		printf("%s: ", finding->event);
	fputs(finding->message, stdout);
	if (finding->related.file && !strcmp(finding->related.file, finding->where.file))
		printf("; see line %u", finding->related.line);
	else if (finding->related.file)
		printf("; see %s:%u", finding->related.file, finding->related.line);
	printf(" [%s]\n", lint_check_name(finding->check));
}

static json_t *finding_to_json(const struct lint_finding *finding)
{
	json_t *object = location_to_json(finding->where);

	json_object_update_new(object, json_pack("{ss ss so so so}", "level", level_of(finding),
						 "check", lint_check_name(finding->check), "event",
						 text_to_json(finding->event), "message",
						 text_to_json(finding->message), "related",
						 location_to_json(finding->related)));
	return object;
}

static void print_summary(const struct lint_run *run)
{
	fflush(stdout);
	fprintf(stderr,
		"%zu %serror%s and %zu piece%s of advice in %zu core event%s of %zu table%s\n",
		run->nr_errors, run->arguments->against ? "new " : "", plural(run->nr_errors),
		run->nr_advice, plural(run->nr_advice), run->nr_events, plural(run->nr_events),
		run->nr_tables, plural(run->nr_tables));
}

static void report(struct lint_run *run)
{
	json_t *findings = json_array();

	for (size_t i = 0; i < run->findings.count; i++) {
		const struct lint_finding *finding = &run->findings.items[i];

		run->nr_errors += lint_is_error(finding);
		run->nr_advice += !lint_is_error(finding);
		if (run->arguments->no_advice && !lint_is_error(finding))
			continue;
		if (run->arguments->format == FORMAT_JSON)
			json_array_append_new(findings, finding_to_json(finding));
		else
			print_finding(finding);
	}
	if (run->arguments->format == FORMAT_JSON)
		print_events_json(json_pack(
			"{s{sI sI sI sI} sO sO}", "summary", "tables", (json_int_t)run->nr_tables,
			"events", (json_int_t)run->nr_events, "errors", (json_int_t)run->nr_errors,
			"advice", (json_int_t)run->nr_advice, "unreadable", run->unreadable,
			"findings", findings));
	else if (run->nr_tables)
		print_summary(run);
	json_decref(findings);
}

static int lint_main(struct arguments *args)
{
	struct lint_run run = { .arguments = args };
	char *error = NULL;
	int status;

	if (args->against && args->nr_operands > 1)
		return usage_error(args, "--against takes one table to compare with it");

	run.unreadable = json_array();
	if (args->against && !table_source_open(&run.old, args->against, args->cpu_id, &error))
		note_unreadable(&run, error);
	else
		for (size_t i = 0; i < args->nr_operands; i++)
			lint_path(&run, args->operands[i]);
	report(&run);

	status = run.nr_errors ? EXIT_FAILED : EXIT_PASSED;
	if (json_array_size(run.unreadable))
		status = EXIT_USAGE;
	json_decref(run.unreadable);
	lint_clear(&run.findings);
	table_source_release(&run.old);
	return status;
}

const struct command events_lint_command = {
	.name = "events lint",
	.summary = "find mistakes in a table, or only those that a patch adds",
	.synopsis = "TABLE... [OPTION...]",
	.description =
		"Finds mistakes in event tables, and prints each as \"file:line: level: message\".\n"
		"The level is error, or advice where a check is often wrong. Of a tree, it\n"
		"checks every model.\n",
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
