// SPDX-License-Identifier: GPL-2.0-only
#include "report/junit.h"

#include <stdlib.h>

#include "report/describe.h"
#include "util/escape.h"
#include "vpmu/util.h"

enum junit_outcome junit_outcome_of(const struct case_result *c,
				    const struct verdict_policy *policy)
{
	if (case_is_failure(c, policy))
		return JUNIT_FAILURE;
	if (case_rank(c) == RANK_ERROR)
		return JUNIT_ERROR;
	return case_passed(c) ? JUNIT_PASSED : JUNIT_SKIPPED;
}

void junit_attribute(FILE *out, const char *name, const char *value)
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
	junit_attribute(out, "message", message);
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
	enum junit_outcome outcome = junit_outcome_of(c, &options->policy);

	fputs("    <testcase", out);
	junit_attribute(out, "classname", host_name);
	junit_attribute(out, "name", c->name);
	if (c->seconds > 0)
		fprintf(out, " time=\"%.3f\"", c->seconds);
	else
		fputs(" time=\"0\"", out);
	if (outcome == JUNIT_PASSED && !c->note && !c->doubt && !options->verbose) {
		fputs("/>\n", out);
		return;
	}
	fputc('>', out);
	if (outcome == JUNIT_SKIPPED)
		put_skipped(out, c);
	if (outcome == JUNIT_FAILURE || outcome == JUNIT_ERROR)
		put_problem(out, outcome == JUNIT_ERROR ? "error" : "failure", c, options);
	else if (outcome == JUNIT_PASSED || options->verbose || shows_trace(c, false))
		put_system_out(out, c, options);
	fputs("</testcase>\n", out);
}

static void put_property(FILE *out, const char *name, char *value)
{
	if (value) {
		fputs("      <property", out);
		junit_attribute(out, "name", name);
		junit_attribute(out, "value", value);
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

void junit_open_suite(FILE *out, const char *name, const size_t counts[NR_JUNIT_OUTCOMES])
{
	size_t total = 0;

	for (enum junit_outcome outcome = 0; outcome < NR_JUNIT_OUTCOMES; outcome++)
		total += counts[outcome];
	fputs("  <testsuite", out);
	junit_attribute(out, "name", name);
	fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"", total,
		counts[JUNIT_FAILURE], counts[JUNIT_ERROR], counts[JUNIT_SKIPPED]);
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
		c.reason = xstrdup(run->untestable ?: why_untested(run));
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
	size_t counts[NR_JUNIT_OUTCOMES] = {};

	for (size_t i = 0; i < run->nr_cases; i++)
		counts[junit_outcome_of(&run->cases[i], &options->policy)]++;
	if (whole.name)
		counts[junit_outcome_of(&whole, &options->policy)]++;
	junit_open_suite(out, host_name, counts);
	junit_attribute(out, "hostname", host_name);
	/* Ant's schema allows no time zone. */
	if (run->started)
		junit_attribute(out, "timestamp", TEXT("%.19s", run->started));
	fprintf(out, " time=\"%.3f\">\n", run->seconds);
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
