// SPDX-License-Identifier: GPL-2.0-only
/* A result from its JSON. Unknown keys are ignored, so that format 1 can gain some. */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "results/json_input.h"
#include "results/json_strip.h"
#include "results/schema.h"
#include "results/store.h"
#include "util/array.h"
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
	pmu->unknown = input_flag(in, object, "unknown", false);
}

static struct named_value *read_values(struct json_input *in, const json_t *parent, const char *key,
				       size_t *count)
{
	json_t *object = input_member(in, parent, key, JSON_OBJECT), *value;
	struct named_value *values = NULL;
	const char *name;

	json_object_foreach(object, name, value) {
		if (json_is_null(value))
			continue;
		values = grow_array(values, *count, sizeof(*values));
		values[(*count)++] =
			(struct named_value){ xstrdup(name), input_bits(in, object, name, 0) };
	}
	return values;
}

static void read_measurement(struct json_input *in, const json_t *object, struct measurement *m)
{
	*m = (struct measurement){
		.value = input_bits(in, object, "value", 0),
		.min = input_bits(in, object, "min", INT64_MIN),
		.max = input_bits(in, object, "max", INT64_MAX),
		.samples = input_count(in, object, "samples"),
		.least = input_bits(in, object, "least", 0),
		.median = input_bits(in, object, "median", 0),
		.greatest = input_bits(in, object, "greatest", 0),
	};
	read_texts(in, object, m, measurement_texts, nr_measurement_texts);
	if (!m->name || !input_has(object, "value"))
		input_fail(in, "a measurement must have a \"name\" and a \"value\"");
}

static char *read_lines(struct json_input *in, const json_t *object, const char *key)
{
	const json_t *lines = input_member(in, object, key, JSON_ARRAY), *line;
	struct buffer buffer;
	size_t i;

	if (!lines)
		return NULL;
	buffer_open(&buffer);
	json_array_foreach(lines, i, line)
		fprintf(buffer.file, "%s\n", array_text(in, line, key));
	return buffer_close(&buffer);
}

static struct measurement *read_measurements(struct json_input *in, const json_t *object,
					     const char *key, size_t *count)
{
	const json_t *array = input_member(in, object, key, JSON_ARRAY), *item;
	struct measurement *measurements = NULL;
	size_t i;

	json_array_foreach(array, i, item) {
		measurements = grow_array(measurements, (*count)++, sizeof(*measurements));
		read_measurement(in, item, &measurements[i]);
	}
	return measurements;
}

/* Version 0.1.0 saved only the module's parameter. */
static bool settings_say_mediated(const struct host_summary *host)
{
	for (size_t i = 0; i < host->nr_settings; i++)
		if (!fnmatch("kvm*.enable_mediated_pmu", host->settings[i].name, 0) &&
		    !strcmp(host->settings[i].value ?: "", "Y"))
			return true;
	return false;
}

static void read_host(struct json_input *in, const json_t *object, struct host_summary *host)
{
	json_t *settings, *value;
	const char *name;

	in->part = "host";
	read_texts(in, object, host, host_texts, nr_host_texts);
	read_numbers(in, object, host, host_numbers, nr_host_numbers);
	settings = input_member(in, object, "settings", JSON_OBJECT);
	json_object_foreach(settings, name, value)
		host_summary_add_setting(host, name, input_text(in, settings, name));
	host->mediated = input_flag(in, object, "mediated", settings_say_mediated(host));
	read_pmu(in, input_member(in, object, "hardware_pmu", JSON_OBJECT), &host->hardware);
	read_pmu(in, input_member(in, object, "virtual_pmu", JSON_OBJECT), &host->virtual);
	host->cpuid = read_lines(in, object, "cpuid");
	host->biases = read_measurements(in, object, "habits", &host->nr_biases);
	in->part = NULL;
}

static void read_evidence(struct json_input *in, const json_t *object, struct case_result *c)
{
	const json_t *discarded = input_member(in, object, "discarded", JSON_ARRAY), *item;
	size_t i;

	c->values = read_values(in, object, "values", &c->nr_values);
	c->allowances = read_values(in, object, "allowances", &c->nr_allowances);
	c->tries = input_count(in, object, "tries");
	for (const struct field *f = case_lines; f < case_lines + nr_case_lines; f++)
		*text_slot(c, f) = read_lines(in, object, f->key);
	c->measurements = read_measurements(in, object, "measurements", &c->nr_measurements);
	json_array_foreach(discarded, i, item) {
		if (!json_is_object(item))
			input_fail(in, "\"discarded\" must hold only objects");
		c->discarded = grow_array(c->discarded, c->nr_discarded++, sizeof(*c->discarded));
		c->discarded[i] = (struct case_result){ 0 };
		read_texts(in, item, &c->discarded[i], discarded_texts, nr_discarded_texts);
	}
}

static enum checked read_checked(struct json_input *in, const json_t *object, const char *name)
{
	const char *text = input_text(in, object, "checked");

	for (enum checked checked = CHECKED_INTERFACE; text && checked < NR_CHECKED; checked++)
		if (!strcmp(text, checked_name(checked)))
			return checked;
	/* In results from before that key, only the name tells these cases apart. */
	if (name && !strncmp(name, LIST_CHECK_PREFIX, strlen(LIST_CHECK_PREFIX)))
		return CHECKED_ONLY_ABSENCE;
	return CHECKED_COUNTS;
}

static void read_case(struct json_input *in, const json_t *object, struct case_result *c)
{
	const char *status = input_text(in, object, "status");

	read_texts(in, object, c, case_texts, nr_case_texts);
	c->checked = read_checked(in, object, c->name);
	c->crashed = input_flag(in, object, "crashed", false);
	c->runs = input_count(in, object, "runs");
	c->passes = input_count(in, object, "passes");
	c->seconds = input_seconds(in, object, "seconds");
	read_evidence(in, object, c);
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

/* A case that is gone may have been the one that failed. */
static void check_summary(struct json_input *in, const json_t *summary,
			  const struct run_result *run)
{
	size_t total = input_count(in, summary, "total");

	if (total > run->nr_cases)
		input_fail(in, "cases are missing: its summary counts %zu, but it has %zu", total,
			   run->nr_cases);
	else if (run->complete && run->nr_planned > run->nr_cases)
		input_fail(in, "cases are missing: it says that all %zu ran, but it has %zu",
			   run->nr_planned, run->nr_cases);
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
	run->rounds = input_count(in, root, "rounds");
	run->complete = input_flag(in, root, "complete", true) && !run->absent;
	run->vms_created = input_count(in, root, "vms_created");
	run->peak_memory_kib = input_count(in, root, "peak_memory_kib");
	run->nr_planned = input_count(in, summary, "planned");
	json_array_foreach(notices, i, notice)
		run_result_add_notice(run, xstrdup(array_text(in, notice, "notices")));
	read_host(in, host, &run->host);
	read_cases(in, cases, run);
	check_summary(in, summary, run);
}

static json_t *parse_without_measurements(struct json_input in, const char *text)
{
	char *stripped = json_strip_measurements(text);
	json_t *root = input_parse_text(&in, stripped, strlen(stripped), RESULT_FORMAT_VERSION);

	free(in.error);
	free(stripped);
	return root;
}

static bool load(const char *path, bool whole, struct run_result *run, char **error)
{
	struct json_input in = { .origin = path, .kind = "a vpmu-check result" };
	size_t length;
	char *text = input_read_file(&in, path, &length);
	json_t *root = text && !whole ? parse_without_measurements(in, text) : NULL;

	/* Only the whole text gives an error its true line and column. */
	if (text && !root)
		root = input_parse_text(&in, text, length, RESULT_FORMAT_VERSION);
	free(text);
	*run = (struct run_result){};
	if (root)
		read_run(&in, root, run);
	json_decref(root);
	*error = in.error;
	if (in.error)
		run_result_free(run);
	return !in.error;
}

bool result_load(const char *path, struct run_result *run, char **error)
{
	return load(path, true, run, error);
}

bool result_load_verdicts(const char *path, struct run_result *run, char **error)
{
	return load(path, false, run, error);
}
