// SPDX-License-Identifier: GPL-2.0-only
#include "output/junit.h"

#include <stdlib.h>

#include "output/describe.h"
#include "util/escape.h"
#include "vpmu/util.h"

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_FAILURE,
	OUTCOME_ERROR,
	OUTCOME_SKIPPED,
	NR_OUTCOMES
};

static enum outcome outcome_of(const struct case_result *c, const struct verdict_policy *policy)
{
	if (case_is_failure(c, policy))
		return OUTCOME_FAILURE;
	if (c->status == STATUS_ERROR)
		return OUTCOME_ERROR;
	return c->status == STATUS_PASS ? OUTCOME_PASSED : OUTCOME_SKIPPED;
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
	fputc(' ', out);
	fputs(name, out);
	fputs("=\"", out);
	put_markup_text(out, value);
	fputc('"', out);
}

/* Frees @details. */
static void put_details(FILE *out, struct details *details)
{
	for (size_t i = 0; i < details->count; i++) {
		fprintf(out, "%-10s", details->lines[i].label);
		put_markup_text(out, details->lines[i].text);
		fputc('\n', out);
	}
	details_free(details);
}

static void put_system_out(FILE *out, const struct case_result *c,
			   const struct reporter_options *options)
{
	struct details details = describe_case(c, options->rerun_command, options->verbose);

	if (!details.count)
		return;
	fputs("<system-out>", out);
	put_details(out, &details);
	fputs("</system-out>", out);
}

static void put_skipped(FILE *out, const struct case_result *c)
{
	char *message = describe_outcome(c);

	fputs("<skipped message=\"", out);
	if (c->status != STATUS_SKIP)
		fprintf(out, "%s: ", status_name(c->status));
	put_markup_text(out, message);
	fputs("\"/>", out);
	free(message);
}

static void put_problem(FILE *out, const char *element, const struct case_result *c,
			const struct reporter_options *options)
{
	struct details details = describe_case(c, options->rerun_command, options->verbose);
	char *message = describe_outcome(c);

	fprintf(out, "<%s type=\"%s\"", element,
		case_is_flaky(c) ? "flaky" : status_name(c->status));
	put_attribute(out, "message", message);
	fputc('>', out);
	if (c->proves) {
		put_markup_text(out, c->proves);
		fputc('\n', out);
	}
	put_details(out, &details);
	fprintf(out, "</%s>", element);
	free(message);
}

static void put_case(FILE *out, const char *host_name, const struct case_result *c,
		     const struct reporter_options *options)
{
	enum outcome outcome = outcome_of(c, &options->policy);

	fputs("    <testcase", out);
	put_attribute(out, "classname", host_name);
	put_attribute(out, "name", c->name);
	if (c->seconds > 0)
		fprintf(out, " time=\"%.3f\"", c->seconds);
	else
		fputs(" time=\"0\"", out);
	if (outcome == OUTCOME_PASSED && !c->note && !c->doubt && !options->verbose) {
		fputs("/>\n", out);
		return;
	}
	fputc('>', out);
	if (outcome == OUTCOME_SKIPPED)
		put_skipped(out, c);
	if (outcome == OUTCOME_FAILURE || outcome == OUTCOME_ERROR)
		put_problem(out, outcome == OUTCOME_ERROR ? "error" : "failure", c, options);
	else if (outcome == OUTCOME_PASSED || options->verbose || shows_trace(c, false))
		put_system_out(out, c, options);
	fputs("</testcase>\n", out);
}

static void put_property(FILE *out, const char *name, char *value)
{
	if (value) {
		fputs("      <property", out);
		put_attribute(out, "name", name);
		put_attribute(out, "value", value);
		fputs("/>\n", out);
	}
	free(value);
}

static void put_properties(FILE *out, const struct run_result *run)
{
	const struct host_summary *host = &run->host;

	fputs("    <properties>\n", out);
	put_property(out, "cpu", describe_cpu(host));
	put_property(out, "microcode", xstrdup(host->microcode));
	put_property(out, "kernel", describe_kernel(host));
	put_property(out, "guest_pmu", describe_guest_pmu(host));
	for (size_t i = 0; i < host->nr_settings; i++)
		put_property(out, host->settings[i].name, xstrdup(host->settings[i].value));
	for (size_t i = 0; i < run->nr_notices; i++)
		put_property(out, "notice", xstrdup(run->notices[i]));
	fputs("    </properties>\n", out);
}

static void open_suite(FILE *out, const char *host_name, const size_t counts[NR_OUTCOMES],
		       const struct run_result *run)
{
	size_t total = 0;

	for (enum outcome outcome = 0; outcome < NR_OUTCOMES; outcome++)
		total += counts[outcome];
	fputs("  <testsuite", out);
	put_attribute(out, "name", host_name);
	put_attribute(out, "hostname", host_name);
	if (run->started)
		put_attribute(out, "timestamp", run->started);
	fprintf(out,
		" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
		total, counts[OUTCOME_FAILURE], counts[OUTCOME_ERROR], counts[OUTCOME_SKIPPED],
		run->seconds);
}

/* JUnit has no word for a run that went wrong as a whole, so that becomes one more case. */
static struct case_result case_for_whole_run(const struct run_result *run,
					     const struct verdict_policy *policy)
{
	struct case_result c = {};

	if (!run->complete) {
		c.status = STATUS_ERROR;
		c.reason = describe_interruption(run);
	} else if (policy->require_pmu &&
		   run_verdict(run, &(struct verdict_policy){}) == VERDICT_UNTESTED) {
		c.status = STATUS_FAIL;
		c.reason = xstrdup(run->untestable ?: "every case was skipped");
	} else {
		return c;
	}
	c.name = xstrdup("run");
	c.rerun = xstrdup("");
	return c;
}

void junit_add_run(FILE *out, const char *host_name, const struct run_result *run,
		   const struct reporter_options *options)
{
	struct case_result whole = case_for_whole_run(run, &options->policy);
	size_t counts[NR_OUTCOMES] = {};

	for (size_t i = 0; i < run->nr_cases; i++)
		counts[outcome_of(&run->cases[i], &options->policy)]++;
	if (whole.name)
		counts[outcome_of(&whole, &options->policy)]++;
	open_suite(out, host_name, counts, run);
	put_properties(out, run);
	for (size_t i = 0; i < run->nr_cases; i++)
		put_case(out, host_name, &run->cases[i], options);
	if (whole.name)
		put_case(out, host_name, &whole, options);
	fputs("  </testsuite>\n", out);
	case_result_free(&whole);
}

void junit_begin(FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vpmu-check\">\n",
	      out);
}

void junit_end(FILE *out)
{
	fputs("</testsuites>\n", out);
}
