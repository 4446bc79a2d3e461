// SPDX-License-Identifier: GPL-2.0-only
#include "results/result.h"

#include <stdlib.h>
#include <string.h>

#include "results/schema.h"
#include "util/array.h"
#include "vpmu/util.h"

#define MAX_DISCARDED 20

static const char *const status_names[NR_STATUSES] = {
	[STATUS_PASS] = "pass",	      [STATUS_FAIL] = "fail",	    [STATUS_SKIP] = "skip",
	[STATUS_KNOWN] = "known",     [STATUS_BLOCKED] = "blocked", [STATUS_ERROR] = "error",
	[STATUS_TIMEOUT] = "timeout",
};

const char *status_name(enum status status)
{
	return status_names[status];
}

bool status_parse(const char *name, enum status *status)
{
	for (enum status s = 0; s < NR_STATUSES; s++) {
		if (!strcmp(name, status_names[s])) {
			*status = s;
			return true;
		}
	}
	return false;
}

const char *checked_name(enum checked checked)
{
	static const char *const names[NR_CHECKED] = {
		[CHECKED_INTERFACE] = "interface",
		[CHECKED_ONLY_ABSENCE] = "no-feature",
	};

	return names[checked];
}

const char *blame_name(enum blame blame)
{
	static const char *const names[NR_BLAMES] = {
		[BLAME_KVM] = "kvm",
		[BLAME_CPU] = "cpu",
		[BLAME_HOST] = "host",
		[BLAME_UNKNOWN] = "unknown",
	};

	return names[blame];
}

void case_set_blame(struct case_result *c, enum blame blame, char *evidence, char *cause)
{
	c->blame = xstrdup(blame_name(blame));
	c->evidence = evidence;
	c->cause = cause;
}

bool case_is_blamed_on(const struct case_result *c, enum blame blame)
{
	return c->blame && !strcmp(c->blame, blame_name(blame));
}

bool case_value(const struct case_result *c, const char *name, uint64_t *value)
{
	for (size_t i = 0; i < c->nr_values; i++) {
		if (!strcmp(c->values[i].name, name)) {
			*value = c->values[i].value;
			return true;
		}
	}
	return false;
}

bool case_is_flaky(const struct case_result *c)
{
	return c->passes > 0 && c->passes < c->runs;
}

bool case_passed(const struct case_result *c)
{
	return c->status == STATUS_PASS && !case_is_flaky(c);
}

void status_counts_add(struct status_counts *counts, const struct case_result *c)
{
	counts->of[c->status]++;
	counts->flaky += case_is_flaky(c);
	counts->doubtful += case_passed(c) && c->doubt;
	counts->retried += case_passed(c) && c->nr_discarded;
	counts->total++;
}

struct status_counts run_result_count(const struct run_result *run)
{
	struct status_counts counts = {};

	for (size_t i = 0; i < run->nr_cases; i++)
		status_counts_add(&counts, &run->cases[i]);
	return counts;
}

static void copy_texts(void *object, const struct field *texts, size_t nr_texts)
{
	for (size_t i = 0; i < nr_texts; i++)
		*text_slot(object, &texts[i]) = xstrdup(text_of(object, &texts[i]));
}

static void free_texts(void *object, const struct field *texts, size_t nr_texts)
{
	for (size_t i = 0; i < nr_texts; i++)
		free(*text_slot(object, &texts[i]));
}

/* Copies @count structs, and the strings that @texts lists in each. */
static void *copy_all(const void *array, size_t count, size_t size, const struct field *texts,
		      size_t nr_texts)
{
	char *copy = count ? memcpy(xcalloc(count, size), array, count * size) : NULL;

	for (size_t i = 0; i < count; i++)
		copy_texts(copy + i * size, texts, nr_texts);
	return copy;
}

static void free_all(void *array, size_t count, size_t size, const struct field *texts,
		     size_t nr_texts)
{
	for (size_t i = 0; i < count; i++)
		free_texts((char *)array + i * size, texts, nr_texts);
	free(array);
}

#define COPY_ALL(c, array, texts) \
	copy_all((c)->array, (c)->nr_##array, sizeof(*(c)->array), texts, nr_##texts)
#define FREE_ALL(c, array, texts) \
	free_all((c)->array, (c)->nr_##array, sizeof(*(c)->array), texts, nr_##texts)

struct case_result case_result_copy(const struct case_result *c)
{
	struct case_result copy = *c;

	copy_texts(&copy, case_texts, nr_case_texts);
	copy_texts(&copy, case_lines, nr_case_lines);
	copy.values = COPY_ALL(c, values, value_texts);
	copy.measurements = COPY_ALL(c, measurements, measurement_texts);
	copy.allowances = COPY_ALL(c, allowances, value_texts);
	copy.discarded = COPY_ALL(c, discarded, discarded_texts);
	return copy;
}

void case_discard(struct case_result *c, const struct case_result *try, const char *reason)
{
	struct case_result kept = { .check = try->check,
				    .source = try->source,
				    .expected = try->expected,
				    .observed = try->observed,
				    .reason = (char *)reason };

	if (c->nr_discarded == MAX_DISCARDED)
		return;
	copy_texts(&kept, discarded_texts, nr_discarded_texts);
	c->discarded = grow_array(c->discarded, c->nr_discarded, sizeof(*c->discarded));
	c->discarded[c->nr_discarded++] = kept;
}

void case_move_discarded(struct case_result *to, struct case_result *from)
{
	for (size_t i = 0; i < from->nr_discarded; i++)
		case_discard(to, &from->discarded[i], from->discarded[i].reason);
	FREE_ALL(from, discarded, discarded_texts);
	from->discarded = NULL;
	from->nr_discarded = 0;
}

void case_result_free(struct case_result *c)
{
	free_texts(c, case_texts, nr_case_texts);
	free_texts(c, case_lines, nr_case_lines);
	FREE_ALL(c, values, value_texts);
	FREE_ALL(c, measurements, measurement_texts);
	FREE_ALL(c, allowances, value_texts);
	FREE_ALL(c, discarded, discarded_texts);
	*c = (struct case_result){};
}

void host_summary_add_setting(struct host_summary *host, const char *name, const char *value)
{
	host->settings = grow_array(host->settings, host->nr_settings, sizeof(*host->settings));
	host->settings[host->nr_settings++] =
		(struct host_setting){ .name = xstrdup(name), .value = xstrdup(value) };
}

void host_summary_free(struct host_summary *host)
{
	free_texts(host, host_texts, nr_host_texts);
	for (size_t i = 0; i < host->nr_settings; i++) {
		free(host->settings[i].name);
		free(host->settings[i].value);
	}
	free(host->settings);
	free(host->cpuid);
	FREE_ALL(host, biases, measurement_texts);
	free(host->hardware.events);
	free(host->virtual.events);
	*host = (struct host_summary){};
}

struct case_result *run_result_add_case(struct run_result *run, const struct case_result *c)
{
	run->cases = grow_array(run->cases, run->nr_cases, sizeof(*run->cases));
	run->cases[run->nr_cases] = *c;
	return &run->cases[run->nr_cases++];
}

void run_result_add_notice(struct run_result *run, char *notice)
{
	run->notices = grow_array(run->notices, run->nr_notices, sizeof(*run->notices));
	run->notices[run->nr_notices++] = notice;
}

void run_result_free(struct run_result *run)
{
	free_texts(run, run_texts, nr_run_texts);
	for (size_t i = 0; i < run->nr_notices; i++)
		free(run->notices[i]);
	free(run->notices);
	host_summary_free(&run->host);
	for (size_t i = 0; i < run->nr_cases; i++)
		case_result_free(&run->cases[i]);
	free(run->cases);
	*run = (struct run_result){};
}

static int compare_values(const void *a, const void *b)
{
	int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

	return (first > second) - (first < second);
}

void measurement_summarize(struct measurement *m, int64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	m->samples = count;
	m->least = values[0];
	/* Of two in the middle the lower, so that it is a value that was seen. */
	m->median = values[(count - 1) / 2];
	m->greatest = values[count - 1];
}
