// SPDX-License-Identifier: GPL-2.0-only
/* Expectations on quantities. Each is a check, and may be a measurement and a line of a script. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "case/scratch.h"
#include "case/script.h"
#include "case/trace.h"
#include "case/try_state.h"
#include "util/array.h"

bool test_is_recorded(void)
{
	return trace_is_on() || script_is_on();
}

void test_count_check(struct test_run *t, bool met)
{
	t->try_state->nr_checks++;
	t->try_state->check_failed = !met;
	t->try_state->disturbance_failed_it = false;
	t->try_state->failure_takes_values = false;
}

struct check_site *test_find_site(struct test_run *t, const char *id, struct source_line source)
{
	struct try_state *try_state = t->try_state;
	unsigned int number = 1;

	for (size_t i = 0; i < try_state->nr_sites; i++) {
		struct check_site *site = &try_state->sites[i];

		if (strcmp(site->id, id) != 0)
			continue;
		if (site->source.line == source.line && site->source.file == source.file)
			return site;
		number++;
	}
	try_state->sites =
		grow_array(try_state->sites, try_state->nr_sites, sizeof(*try_state->sites));
	try_state->sites[try_state->nr_sites] =
		(struct check_site){ .id = scratch_copy(id), .source = source, .number = number };
	return &try_state->sites[try_state->nr_sites++];
}

void check_site_name(const struct check_site *site, char name[CHECK_ID_SIZE])
{
	if (site->number == 1)
		*stpncpy(name, site->id, CHECK_ID_SIZE - 1) = '\0';
	else
		snprintf(name, CHECK_ID_SIZE, "%s#%u", site->id, site->number);
}

/* A site that comes round again, as in a loop, gives "count.branches[2]". */
static void measure(struct try_state *try_state, struct check_site *site, struct quantity value,
		    int64_t min, int64_t max)
{
	struct case_result *evidence = &try_state->evidence;
	char name[CHECK_ID_SIZE];

	site->uses++;
	if (evidence->nr_measurements >= MAX_MEASUREMENTS && !try_state->check_failed)
		return;
	check_site_name(site, name);
	evidence->measurements = grow_array(evidence->measurements, evidence->nr_measurements,
					    sizeof(*evidence->measurements));
	evidence->measurements[evidence->nr_measurements++] = (struct measurement){
		.name = site->uses == 1 ? xstrdup(name) : xasprintf("%s[%u]", name, site->uses),
		.unit = xstrdup(value.unit),
		.value = (int64_t)value.n,
		.min = min,
		.max = max,
	};
}

void test_measure(struct test_run *t, const char *name, struct quantity value)
{
	if (!test_has_verdict(t))
		measure(t->try_state, test_find_site(t, name, test_line()), value, INT64_MIN,
			INT64_MAX);
}

void test_measure_samples(struct test_run *t, const char *name, const char *unit, int64_t *samples,
			  size_t count)
{
	struct case_result *evidence = &t->try_state->evidence;
	size_t number = evidence->nr_measurements;

	test_measure(t, name, (struct quantity){ .unit = unit });
	if (evidence->nr_measurements == number)
		return;
	measurement_summarize(&evidence->measurements[number], samples, count);
	evidence->measurements[number].value = evidence->measurements[number].median;
}

static bool is_too_small(const struct quantity_range *range)
{
	return (int64_t)range->value.n < (int64_t)range->min.n;
}

static bool is_met(const struct quantity_range *range)
{
	bool inside = !is_too_small(range) && (int64_t)range->value.n <= (int64_t)range->max.n;

	return inside != range->outside;
}

static bool is_in(const struct quantity *value, const char *unit)
{
	return value->unit && !strcmp(value->unit, unit);
}

static bool counts_overflows(const struct quantity *value)
{
	return is_in(value, "PMIs") || is_in(value, "overflows");
}

/* Noise only ever adds events and delays PMIs. It never takes one away. */
static enum symptom symptom_of(const struct expectation *e)
{
	const struct quantity *value = &e->range.value;
	bool is_short = is_too_small(&e->range) && !e->range.outside;
	bool is_exact = is_in(value, "instructions") || is_in(value, "branches");

	if (is_short && e->needs_counters && (int64_t)value->n <= (int64_t)e->range.min.n / 16)
		return SYMPTOM_NOT_COUNTED;
	/* What has no unit is a register's bits or an errno, unless it is said to need counters. */
	if (!value->unit)
		return e->needs_counters ? SYMPTOM_WRONG : SYMPTOM_INTERFACE;
	if (is_in(value, "iterations"))
		return is_short ? SYMPTOM_OVERCOUNT : SYMPTOM_LATE_PMI;
	if (is_short && (counts_overflows(value) || (is_exact && e->needs_counters)))
		return SYMPTOM_UNDERCOUNT;
	return counts_overflows(value) || is_exact ? SYMPTOM_OVERCOUNT : SYMPTOM_OUTLIER;
}

bool test_compare(struct test_run *t, const struct expectation *e)
{
	const struct quantity_range *range = &e->range;
	struct try_state *try_state = t->try_state;
	bool met = is_met(range);
	struct check_site *site;

	test_count_check(t, met);
	try_state->nr_checks -= e->is_setup && met;
	if (test_has_verdict(t))
		return met;
	try_state->guest_activity.timed_pmis += is_in(&range->value, "iterations");
	try_state->verified_a_count |= met && try_state->counter_demand.count &&
				       range->value.unit && !range->outside &&
				       (int64_t)range->min.n > 0;
	site = test_find_site(t, e->id, test_line());
	try_state->site = *site;
	if (range->value.unit)
		measure(try_state, site, range->value,
			range->outside ? INT64_MIN : (int64_t)range->min.n,
			range->outside ? INT64_MAX : (int64_t)range->max.n);
	return met;
}

static void add_to_script(const struct quantity_range *range, const char *check,
			  const char *expected)
{
	const char *value = quantity_code(range->value), *min = quantity_code(range->min);
	const char *max = quantity_code(range->max), *words = script_string(expected);

	if (!range->value.code)
		script_refuse("only the suite can work out its check %s", check);
	else if (range->outside)
		SCRIPT("EXPECT_OUTSIDE(%s, %s, %s, %s)", value, min, max, words);
	else if (!strcmp(min, max))
		SCRIPT("EXPECT_EQUAL(%s, %s, %s)", value, min, words);
	else
		SCRIPT("EXPECT_BETWEEN(%s, %s, %s, %s)", value, min, max, words);
}

static void fail(struct test_run *t, const struct expectation *e, struct failure failure)
{
	const struct quantity_range *range = &e->range;

	failure.source = t->try_state->site.source;
	failure.symptom = symptom_of(e);
	failure.is_of_overflow = counts_overflows(&range->value) ||
				 is_in(&range->value, "iterations") ||
				 is_in(&range->value, "sleeps");
	if (range->value.n != t->try_state->loop_count || range->outside)
		t->try_state->blame_inputs.op = NULL;
	test_fail_with(t, &failure);
	test_failure_value(t, "observed", range->value.n);
	test_failure_value(t, "min", range->min.n);
	if (range->max.n != INT64_MAX)
		test_failure_value(t, "max", range->max.n);
}

void test_describe(struct test_run *t, const struct expectation *e, const char *expected,
		   const char *observed)
{
	const struct check_site *site = &t->try_state->site;
	int64_t value = (int64_t)e->range.value.n;
	char check[CHECK_ID_SIZE];

	if (test_has_verdict(t))
		return;
	check_site_name(site, check);
	if (script_is_on())
		add_to_script(&e->range, check, expected);
	if (!is_met(&e->range))
		fail(t, e, failure_of(check, expected, observed ?: TEXT("%" PRId64, value)));
	else if (e->range.value.unit)
		TRACE("ok", "%s: expected %s; observed %" PRId64 " (%s:%d)", check, expected, value,
		      site->source.file, site->source.line);
	else if (!e->is_setup)
		TRACE("ok", "%s: %s (%s:%d)", check, expected, site->source.file,
		      site->source.line);
}
