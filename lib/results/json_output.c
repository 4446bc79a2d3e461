// SPDX-License-Identifier: GPL-2.0-only
#include "results/json_output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/schema.h"
#include "util/utf8.h"
#include "vpmu/util.h"

/* Enough to print a time that was rounded to a millisecond without a tail of nines. */
#define PRECISION JSON_REAL_PRECISION(12)

json_t *json_text(const char *text)
{
	char *valid;
	json_t *string;

	if (!text)
		return json_null();
	valid = utf8_repair(text);
	string = json_string(valid);
	free(valid);
	return string;
}

static void set_texts(json_t *object, const void *from, const struct field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_of(from, &fields[i]))
			json_object_set_new(object, fields[i].key,
					    json_text(text_of(from, &fields[i])));
}

static void set_number(json_t *object, const char *key, size_t number)
{
	json_object_set_new(object, key, json_integer((json_int_t)number));
}

static void set_numbers(json_t *object, const void *from, const struct field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		set_number(object, fields[i].key, number_of(from, &fields[i]));
}

static double to_milliseconds(double seconds)
{
	return round(seconds * 1000) / 1000;
}

static json_t *pieces_json(const char *text, const char *separator)
{
	char *copy = xstrdup(text), *rest = copy;
	json_t *pieces = json_array();

	for (const char *piece; (piece = strsep(&rest, separator));)
		if (*piece)
			json_array_append_new(pieces, json_text(piece));
	free(copy);
	return pieces;
}

static json_t *pmu_json(const struct pmu_summary *pmu)
{
	json_t *object = json_object();

	set_numbers(object, pmu, pmu_numbers, nr_pmu_numbers);
	json_object_set_new(object, "events", pieces_json(pmu->events, " "));
	if (pmu->unknown)
		json_object_set_new(object, "unknown", json_true());
	return object;
}

json_t *biases_json(const struct host_summary *host)
{
	json_t *biases = json_array();

	for (const struct measurement *m = host->biases; m < host->biases + host->nr_biases; m++)
		json_array_append_new(
			biases, json_pack("{so sI sI sI so}", "name", json_text(m->name), "value",
					  (json_int_t)m->value, "min", (json_int_t)m->min, "max",
					  (json_int_t)m->max, "unit", json_text(m->unit)));
	return biases;
}

static json_t *host_json(const struct host_summary *host)
{
	json_t *object = json_object(), *settings = json_object();

	set_texts(object, host, host_texts, nr_host_texts);
	set_numbers(object, host, host_numbers, nr_host_numbers);
	for (size_t i = 0; i < host->nr_settings; i++)
		json_object_set_new(settings, host->settings[i].name,
				    json_text(host->settings[i].value));
	json_object_set_new(object, "mediated", json_boolean(host->mediated));
	json_object_set_new(object, "settings", settings);
	json_object_set_new(object, "hardware_pmu", pmu_json(&host->hardware));
	json_object_set_new(object, "virtual_pmu", pmu_json(&host->virtual));
	if (host->cpuid)
		json_object_set_new(object, "cpuid", pieces_json(host->cpuid, "\n"));
	if (host->nr_biases)
		json_object_set_new(object, "habits", biases_json(host));
	return object;
}

static json_t *summary_json(const struct run_result *run)
{
	struct status_counts counts = run_result_count(run);
	json_t *object = json_object();

	set_number(object, "planned", run->nr_planned ?: counts.total);
	set_number(object, "total", counts.total);
	for (enum status status = 0; status < NR_STATUSES; status++)
		set_number(object, status_name(status), counts.of[status]);
	set_number(object, "flaky", counts.flaky);
	set_number(object, "doubtful", counts.doubtful);
	set_number(object, "retried", counts.retried);
	return object;
}

static json_t *head_json(const struct run_result *run)
{
	json_t *object = json_object(), *notices = json_array();

	set_number(object, "format_version", RESULT_FORMAT_VERSION);
	set_texts(object, run, run_texts, nr_run_texts);
	json_object_set_new(object, "complete", json_boolean(run->complete));
	json_object_set_new(object, "seconds", json_real(to_milliseconds(run->seconds)));
	json_object_set_new(object, "seed", json_sprintf("0x%" PRIx64, run->seed));
	if (run->rounds)
		set_number(object, "rounds", run->rounds);
	set_number(object, "vms_created", run->vms_created);
	set_number(object, "peak_memory_kib", run->peak_memory_kib);
	for (size_t i = 0; i < run->nr_notices; i++)
		json_array_append_new(notices, json_text(run->notices[i]));
	json_object_set_new(object, "notices", notices);
	json_object_set_new(object, "host", host_json(&run->host));
	json_object_set_new(object, "summary", summary_json(run));
	return object;
}

void result_write_json(const struct run_result *run, FILE *out)
{
	json_t *head = head_json(run);
	char *members = json_dumps(head, JSON_INDENT(2) | JSON_EMBED | PRECISION);

	fprintf(out, "{%.*s,\n  \"cases\": [", (int)strlen(members) - 1, members);
	free(members);
	json_decref(head);
	for (size_t i = 0; i < run->nr_cases; i++) {
		fputs(i ? ",\n    " : "\n    ", out);
		case_write_json(&run->cases[i], out);
	}
	fputs("\n  ]\n}\n", out);
}
