// SPDX-License-Identifier: GPL-2.0-only
/* A case's verdict, and its remarks. */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "case/script.h"
#include "case/trace.h"
#include "case/try_state.h"
#include "util/array.h"

bool test_has_verdict(const struct test_run *t)
{
	return t->try_state->status != STATUS_PASS;
}

struct failure failure_of(const char *id, const char *expected, const char *observed)
{
	struct failure failure = { .source = test_line() };

	snprintf(failure.check, sizeof(failure.check), "%s", id);
	snprintf(failure.expected, sizeof(failure.expected), "%s", expected);
	snprintf(failure.observed, sizeof(failure.observed), "%s", observed);
	return failure;
}

void failure_set_where(struct failure *failure, struct counter c, const uint64_t *control)
{
	const char *counter = "", *setting = "";
	char texts[2][TEXT_SIZE];

	if (c.bit < NR_COUNTER_BITS)
		counter = format_text(texts[0], "counter %s, ", c.name);
	if (c.bit < NR_COUNTER_BITS && control)
		setting = format_text(texts[1], "%s %#" PRIx64 ", ",
				      c.fixed ? "control" : "selector", *control);
	snprintf(failure->where, sizeof(failure->where), "%s%shost CPU %d", counter, setting,
		 sched_getcpu());
}

void test_fail_with(struct test_run *t, const struct failure *failure)
{
	struct try_state *try_state = t->try_state;
	struct failure *kept = &try_state->failure;

	try_state->failure_takes_values = !test_has_verdict(t);
	/* The first failure stands, but a crash after it must not be hidden by a known issue. */
	if (test_has_verdict(t)) {
		kept->crashed |= failure->crashed;
		return;
	}
	try_state->status = STATUS_FAIL;
	*kept = *failure;
	if (!try_state->counter_demand.count)
		kept->symptom = SYMPTOM_INTERFACE;
	if (!*kept->check)
		strcpy(kept->check, "expect");
	if (!kept->source.file)
		kept->source = test_line();
	if (!*kept->where)
		failure_set_where(kept, try_state->watched, &try_state->watched_control);
	/* An earlier doubt about a pass must not buy this failure another try. */
	if (!try_state->disturbance_failed_it)
		try_state->disturbance = NULL;

	TRACE("FAILED", "%s: expected %s; observed %s (%s:%d)", kept->check, kept->expected,
	      kept->observed, kept->source.file, kept->source.line);
	trace_stop();
	script_stop();
}

void test_failure_value(struct test_run *t, const char *name, uint64_t value)
{
	struct failure *failure = &t->try_state->failure;

	if (!t->try_state->failure_takes_values || failure->nr_values == MAX_FAILURE_VALUES)
		return;
	failure->values[failure->nr_values].name = name;
	failure->values[failure->nr_values++].value = value;
}

void test_failure_shows(struct test_run *t, enum symptom symptom)
{
	struct try_state *try_state = t->try_state;

	if (try_state->failure_takes_values && try_state->failure.symptom != SYMPTOM_INTERFACE)
		try_state->failure.symptom = symptom;
}

void test_failure_is_certain(struct test_run *t)
{
	if (symptom_may_be_noise(t->try_state->failure.symptom))
		test_failure_shows(t, SYMPTOM_WRONG);
}

void test_failure_counts_nothing_on(struct test_run *t, unsigned int counters)
{
	t->try_state->failure.not_counting = counters;
}

static void give_up(struct test_run *t, enum status status, const char *format, va_list args)
{
	struct try_state *try_state = t->try_state;

	if (test_has_verdict(t))
		return;
	try_state->status = status;
	try_state->error_source = test_line();
	vsnprintf(try_state->reason, sizeof(try_state->reason), format, args);
	TRACE(status_name(status), "%s", try_state->reason);
	trace_stop();
}

void test_skip(struct test_run *t, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(t, STATUS_SKIP, format, args);
	va_end(args);
}

void test_blocked(struct test_run *t, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(t, STATUS_BLOCKED, format, args);
	va_end(args);
}

void test_error(struct test_run *t, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(t, STATUS_ERROR, format, args);
	va_end(args);
}

void test_checks_only_absence(struct test_run *t)
{
	t->try_state->checks_only_absence = true;
}

void test_note(struct test_run *t, const char *format, ...)
{
	char *note = t->try_state->note;
	size_t used = strlen(note);
	va_list args;

	if (used && used + sizeof("; ") < TEXT_SIZE)
		used = stpcpy(note + used, "; ") - note;
	va_start(args, format);
	vsnprintf(note + used, TEXT_SIZE - used, format, args);
	va_end(args);
}

void test_allowed(struct test_run *t, const char *name, uint64_t events)
{
	struct case_result *evidence = &t->try_state->evidence;

	if (!events || test_has_verdict(t))
		return;
	for (size_t i = 0; i < evidence->nr_allowances; i++) {
		struct named_value *allowance = &evidence->allowances[i];

		if (strcmp(allowance->name, name) != 0)
			continue;
		if (events > allowance->value)
			allowance->value = events;
		return;
	}
	evidence->allowances = grow_array(evidence->allowances, evidence->nr_allowances,
					  sizeof(*evidence->allowances));
	evidence->allowances[evidence->nr_allowances++] =
		(struct named_value){ xstrdup(name), events };
}

void test_used_erratum(struct test_run *t, const struct erratum *erratum)
{
	char words[TEXT_SIZE];

	stpcpy(stpcpy(words, "allows for erratum "), erratum->name);
	if (!strstr(t->try_state->note, words))
		test_note(t, "%s", words);
}

void test_set_counter_under_test(struct test_run *t, struct counter c, uint64_t control)
{
	t->try_state->watched = c;
	t->try_state->watched_control = control;
}

void test_disturbed_by(struct test_run *t, const char *cause)
{
	t->try_state->disturbance = cause;
	t->try_state->disturbance_failed_it = t->try_state->check_failed;
	TRACE("doubt", "%s", cause);
}

void test_ran_on(struct test_run *t, int cpu)
{
	struct blame_inputs *blame_inputs = &t->try_state->blame_inputs;
	unsigned int at = 0;

	if (test_has_verdict(t))
		return;
	while (at < blame_inputs->nr_cpus && blame_inputs->cpus[at] != cpu)
		at++;
	if (at == MAX_BLAME_CPUS)
		at--;
	else if (at == blame_inputs->nr_cpus)
		blame_inputs->nr_cpus++;
	memmove(blame_inputs->cpus + 1, blame_inputs->cpus, at * sizeof(*blame_inputs->cpus));
	blame_inputs->cpus[0] = cpu;
}

void test_needs_counters(struct test_run *t, const struct counter_demand *counter_demand)
{
	if (counter_demand->count >= t->try_state->counter_demand.count && !test_has_verdict(t))
		t->try_state->counter_demand = *counter_demand;
}
