// SPDX-License-Identifier: GPL-2.0-only
/* A case as JSON. A run has thousands of measurements, so this prints them and builds no tree. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "results/json_output.h"
#include "results/schema.h"
#include "vpmu/util.h"

/* Most readers of JSON keep a number in a double. */
#define MAX_EXACT_NUMBER (INT64_C(1) << 53)
#define MIN_SECONDS	 0.0005

/* An object or an array that is being written. */
struct list {
	FILE *out;
	bool has_items;
};

static struct list open_list(FILE *out, char bracket)
{
	fputc_unlocked(bracket, out);
	return (struct list){ .out = out };
}

static FILE *next_item(struct list *list)
{
	if (list->has_items)
		fputc_unlocked(',', list->out);
	list->has_items = true;
	return list->out;
}

static bool needs_no_escape(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
		text++;
	return !*text;
}

static void put_string(FILE *out, const char *text)
{
	json_t *string;

	if (needs_no_escape(text)) {
		fputc_unlocked('"', out);
		fputs_unlocked(text, out);
		fputc_unlocked('"', out);
		return;
	}
	string = json_text(text);
	json_dumpf(string, out, JSON_ENCODE_ANY);
	json_decref(string);
}

static FILE *put_key(struct list *object, const char *key)
{
	put_string(next_item(object), key);
	fputc_unlocked(':', object->out);
	return object->out;
}

static void put_text(struct list *object, const char *key, const char *text)
{
	if (text)
		put_string(put_key(object, key), text);
}

static void put_texts(struct list *object, const void *from, const struct field *fields,
		      size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_text(object, fields[i].key, text_of(from, &fields[i]));
}

static void put_number(struct list *object, const char *key, int64_t number)
{
	bool exact = number >= -MAX_EXACT_NUMBER && number <= MAX_EXACT_NUMBER;

	fprintf(put_key(object, key), exact ? "%" PRId64 : "\"%#" PRIx64 "\"", number);
}

static void put_values(struct list *parent, const char *key, const struct named_value *values,
		       size_t count)
{
	struct list object;

	if (!count)
		return;
	object = open_list(put_key(parent, key), '{');
	for (const struct named_value *v = values; v < values + count; v++)
		fprintf(put_key(&object, v->name),
			v->value > (uint64_t)MAX_EXACT_NUMBER ? "\"%#" PRIx64 "\"" : "%" PRIu64,
			v->value);
	fputc_unlocked('}', object.out);
}

static void put_measurement(FILE *out, const struct measurement *m)
{
	struct list object = open_list(out, '{');

	put_text(&object, "name", m->name);
	put_number(&object, "value", m->value);
	if (m->min != INT64_MIN)
		put_number(&object, "min", m->min);
	if (m->max != INT64_MAX)
		put_number(&object, "max", m->max);
	put_text(&object, "unit", m->unit);
	if (m->samples) {
		put_number(&object, "samples", m->samples);
		put_number(&object, "least", m->least);
		put_number(&object, "median", m->median);
		put_number(&object, "greatest", m->greatest);
	}
	fputc_unlocked('}', out);
}

static void put_measurements(FILE *out, const struct case_result *c)
{
	struct list array = open_list(out, '[');

	for (size_t i = 0; i < c->nr_measurements; i++)
		put_measurement(next_item(&array), &c->measurements[i]);
	fputc_unlocked(']', out);
}

static void put_discarded(FILE *out, const struct case_result *c)
{
	struct list array = open_list(out, '[');

	for (size_t i = 0; i < c->nr_discarded; i++) {
		struct list object = open_list(next_item(&array), '{');

		put_texts(&object, &c->discarded[i], discarded_texts, nr_discarded_texts);
		fputc_unlocked('}', out);
	}
	fputc_unlocked(']', out);
}

static void put_lines(FILE *out, const char *text)
{
	struct list array = open_list(out, '[');
	char *copy = xstrdup(text), *rest = copy;

	while (rest && *rest)
		put_string(next_item(&array), strsep(&rest, "\n"));
	fputc_unlocked(']', out);
	free(copy);
}

/* Nearly every case passes, and a fleet's report parses millions: keep those short. */
static struct case_result worth_saving(const struct case_result *c)
{
	struct case_result kept = *c;

	if (case_passed(c) || c->status == STATUS_SKIP) {
		kept.proves = kept.similar_fixes = kept.rerun = kept.command = kept.where = NULL;
		kept.source = kept.check = NULL;
		kept.nr_values = 0;
	}
	return kept;
}

void case_write_json(const struct case_result *c, FILE *out)
{
	struct case_result kept = worth_saving(c);
	struct list object = open_list(out, '{');

	/* People grep for a status, and want the name beside it. */
	put_text(&object, "name", c->name);
	put_text(&object, "status", status_name(c->status));
	kept.name = NULL;
	put_texts(&object, &kept, case_texts, nr_case_texts);
	put_values(&object, "values", kept.values, kept.nr_values);
	if (c->status == STATUS_PASS)
		put_text(&object, "checked", checked_name(c->checked));
	if (c->crashed)
		fputs("true", put_key(&object, "crashed"));
	if (c->runs > 1 || (c->passes && c->status != STATUS_PASS)) {
		put_number(&object, "runs", c->runs);
		put_number(&object, "passes", c->passes);
	}
	if (c->tries)
		put_number(&object, "tries", c->tries);
	if (c->seconds >= MIN_SECONDS)
		fprintf(put_key(&object, "seconds"), "%.3f", c->seconds);
	if (c->nr_measurements)
		put_measurements(put_key(&object, "measurements"), c);
	put_values(&object, "allowances", c->allowances, c->nr_allowances);
	if (c->nr_discarded)
		put_discarded(put_key(&object, "discarded"), c);
	for (const struct field *f = case_lines; f < case_lines + nr_case_lines; f++)
		if (text_of(c, f))
			put_lines(put_key(&object, f->key), text_of(c, f));
	fputc_unlocked('}', out);
}
