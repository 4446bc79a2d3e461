// SPDX-License-Identifier: GPL-2.0-only
/* A result from its JSON. Unknown keys are ignored, so that format 1 can gain some. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "results/json_input.h"
#include "results/schema.h"
#include "results/store.h"
#include "util/buffer.h"

static void read_texts(struct json_input *in, const json_t *object, void *into,
		       const struct field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*text_slot(into, &fields[i]) = xstrdup(input_text(in, object, fields[i].key));
}

static void read_numbers(struct json_input *in, const json_t *object, void *into,
			 const struct field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*number_slot(into, &fields[i]) = input_count(in, object, fields[i].key);
}

static const char *array_text(struct json_input *in, const json_t *item, const char *key)
{
	if (!json_is_string(item))
		input_fail(in, "\"%s\" must hold only strings", key);
	return json_string_value(item) ?: "";
}

static void read_pmu(struct json_input *in, const json_t *object, struct pmu_summary *pmu)
{
	const json_t *events = input_member(in, object, "events", JSON_ARRAY), *event;
	struct buffer buffer;
	size_t i;

	read_numbers(in, object, pmu, pmu_numbers, nr_pmu_numbers);
	buffer_open(&buffer);
	json_array_foreach(events, i, event)
		fprintf(buffer.file, "%s%s", i ? " " : "", array_text(in, event, "events"));
	pmu->events = buffer_close(&buffer);
}

static void read_host(struct json_input *in, const json_t *object, struct host_summary *host)
{
	json_t *settings, *value;
	const char *name;

	in->part = "host";
	read_texts(in, object, host, host_texts, nr_host_texts);
	read_numbers(in, object, host, host_numbers, nr_host_numbers);
	host->mediated = input_flag(in, object, "mediated", false);
	settings = input_member(in, object, "settings", JSON_OBJECT);
	json_object_foreach(settings, name, value)
		host_summary_add_setting(host, name, input_text(in, settings, name));
	read_pmu(in, input_member(in, object, "hardware_pmu", JSON_OBJECT), &host->hardware);
	read_pmu(in, input_member(in, object, "virtual_pmu", JSON_OBJECT), &host->virtual);
	in->part = NULL;
}

static void read_case(struct json_input *in, const json_t *object, struct case_result *c)
{
	const char *status = input_text(in, object, "status");

	read_texts(in, object, c, case_texts, nr_case_texts);
	c->crashed = input_flag(in, object, "crashed", false);
	c->runs = input_count(in, object, "runs");
	c->passes = input_count(in, object, "passes");
	c->seconds = input_seconds(in, object, "seconds");
	if (!c->name || !*c->name)
		input_fail(in, "it has no \"name\"");
	else if (!status)
		input_fail(in, "%s has no \"status\"", c->name);
	else if (!status_parse(status, &c->status))
		input_fail(in, "%s has the unknown status \"%s\"", c->name, status);
	else if (c->passes > c->runs)
		input_fail(in, "%s has more \"passes\" than \"runs\"", c->name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void check_unique_names(struct json_input *in, const struct run_result *run)
{
	const char **names = xcalloc(run->nr_cases, sizeof(*names));

	for (size_t i = 0; i < run->nr_cases; i++)
		names[i] = run->cases[i].name;
	qsort(names, run->nr_cases, sizeof(*names), compare_names);
	for (size_t i = 1; i < run->nr_cases; i++)
		if (!strcmp(names[i - 1], names[i]))
			input_fail(in, "two cases are named %s", names[i]);
	free(names);
}

static void read_cases(struct json_input *in, const json_t *cases, struct run_result *run)
{
	in->part = "case";
	for (size_t i = 0; i < json_array_size(cases) && !in->error; i++) {
		in->part_number = i + 1;
		read_case(in, json_array_get(cases, i),
			  run_result_add_case(run, &(struct case_result){}));
	}
	in->part = NULL;
	if (!in->error)
		check_unique_names(in, run);
}

static uint64_t read_seed(struct json_input *in, const json_t *root)
{
	const char *text = input_text(in, root, "seed") ?: "0";
	uint64_t seed;
	char *end;

	errno = 0;
	seed = strtoull(text, &end, 0);
	if (errno || end == text || *end)
		input_fail(in, "\"seed\" must be a 64-bit number such as \"0x2a\"");
	return seed;
}

static void read_run(struct json_input *in, const json_t *root, struct run_result *run)
{
	const json_t *host = input_member(in, root, "host", JSON_OBJECT);
	const json_t *cases = input_member(in, root, "cases", JSON_ARRAY);
	const json_t *summary = input_member(in, root, "summary", JSON_OBJECT);
	const json_t *notices = input_member(in, root, "notices", JSON_ARRAY), *notice;
	size_t i;

	if (!host || !cases)
		input_fail(in, "not %s: it has no \"%s\"", in->kind, cases ? "host" : "cases");
	read_texts(in, root, run, run_texts, nr_run_texts);
	run->seconds = input_seconds(in, root, "seconds");
	run->seed = read_seed(in, root);
	run->complete = input_flag(in, root, "complete", true) && !run->absent;
	run->vms_created = input_count(in, root, "vms_created");
	run->peak_memory_kib = input_count(in, root, "peak_memory_kib");
	run->nr_planned = input_count(in, summary, "planned");
	json_array_foreach(notices, i, notice)
		run_result_add_notice(run, xstrdup(array_text(in, notice, "notices")));
	read_host(in, host, &run->host);
	read_cases(in, cases, run);
}

bool result_load(const char *path, struct run_result *run, char **error)
{
	struct json_input in = { .origin = path, .kind = "a vpmu-check result" };
	json_t *root = input_parse_file(&in, path, RESULT_FORMAT_VERSION);

	*run = (struct run_result){};
	if (root)
		read_run(&in, root, run);
	json_decref(root);
	*error = in.error;
	if (in.error)
		run_result_free(run);
	return !in.error;
}
