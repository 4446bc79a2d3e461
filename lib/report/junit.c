// SPDX-License-Identifier: GPL-2.0-only
/* Builds the test suites of a run or a document, and prints them as JUnit XML. */
#include "report/junit.h"

#include <string.h>

#include "util/buffer.h"
#include "util/escape.h"

/* For suites that merge many hosts. Escaping can make a byte five, and GitLab takes 30 MB. */
#define MAX_MESSAGE_BYTES	 200
#define MAX_TEXTS_PER_TEST	 5
#define MAX_TEXT_BYTES_PER_SUITE 4000000

struct junit_test {
	const char *name, *type, *message;
	enum verdict verdict;
	double seconds;
	struct list texts; /* each is printed with a newline after it */
	size_t nr_texts_left_out;
};

void junit_merge(struct junit_suite *suite, const char *name, enum verdict verdict,
		 const char *message, const char *text)
{
	struct junit_test *test = list_get(&suite->tests, sizeof(*test), name);

	test->name = name;
	if (verdict > test->verdict) {
		test->verdict = verdict;
		test->message = pool_printf("%.*s%s", MAX_MESSAGE_BYTES, message ?: "",
					    strlen(message ?: "") > MAX_MESSAGE_BYTES ? "..." : "");
	}
	if (!text)
		return;
	if ((test->texts.count == MAX_TEXTS_PER_TEST && !suite->keeps_every_text) ||
	    suite->text_bytes + strlen(text) > MAX_TEXT_BYTES_PER_SUITE) {
		test->nr_texts_left_out++;
		return;
	}
	list_add(&test->texts, text);
	suite->text_bytes += strlen(text);
}

static void add_lines(struct list *lines, struct list rows)
{
	for_each_in_list(struct row, row, &rows)
		list_add_text(lines, "%-10s%s", row->label, row->text);
}

char *junit_finding_text(const struct document *doc, const struct finding *finding)
{
	struct list lines = {}, rows = evidence_rows(&finding->first, &doc->options);

	add_row(&rows, "hosts",
		format_hosts(&finding->hosts, doc->options.verbose ? ANY_WIDTH : NAMES_WIDTH));
	if (finding->cases.count > 1)
		add_row(&rows, "cases", format_names(&finding->cases, NAMES_WIDTH));
	list_add_text(&lines, "%s  %s", finding->label, finding->first.proves ?: "");
	add_lines(&lines, rows);
	list_add(&lines, ""); /* for an empty line before the next text */
	return list_join(&lines, "\n");
}

static void print_test(FILE *out, const char *class, const struct junit_test *test)
{
	const char *element = "system-out";

	markup(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"%s\"", class, test->name,
	       test->seconds > 0 ? TEXT("%.3f", test->seconds) : "0");
	if (test->verdict == VERDICT_PASSED && !test->texts.count) {
		fputs("/>\n", out);
		return;
	}
	fputc('>', out);
	if (test->verdict == VERDICT_UNTESTED)
		markup(out, "<skipped message=\"%s\"/>", test->message);
	if (test->verdict >= VERDICT_INCONCLUSIVE) {
		element = test->verdict == VERDICT_INCONCLUSIVE ? "error" : "failure";
		markup(out, test->type ? "<%s type=\"%s\"" : "<%s", element, test->type);
		/* Some readers show only the element's text, so that is never empty. */
		markup(out, " message=\"%s\">%s", test->message,
		       test->texts.count ? "" : test->message);
	} else if (test->texts.count) {
		fputs("<system-out>", out);
	}
	for_each_in_list(char, text, &test->texts)
		markup(out, "%s\n", text);
	if (test->verdict >= VERDICT_INCONCLUSIVE || test->texts.count) {
		if (test->nr_texts_left_out)
			markup(out, "%zu more in the text and HTML formats",
			       test->nr_texts_left_out);
		markup(out, "</%s>", element);
	}
	fputs("</testcase>\n", out);
}

static void print_property(FILE *out, const char *name, const char *value)
{
	if (value)
		markup(out, "      <property name=\"%s\" value=\"%s\"/>\n", name, value);
}

/* Ends the <testsuite> tag with the attributes that only a run has, and prints its properties. */
static void print_run_facts(FILE *out, const char *name, const struct run_result *run)
{
	const struct host_summary *host = &run->host;

	markup(out, " hostname=\"%s\"", name);
	/* Ant's schema allows no time zone, so this is only "2026-12-01T09:30:00". */
	if (run->started)
		markup(out, " timestamp=\"%s\"", TEXT("%.19s", run->started));
	fprintf(out, " time=\"%.3f\">\n    <properties>\n", run->seconds);
	print_property(out, "cpu", describe_cpu(host));
	print_property(out, "microcode", host->microcode);
	print_property(out, "kernel", describe_kernel(host));
	print_property(out, "guest_pmu", describe_guest_pmu(host));
	for (size_t i = 0; i < host->nr_settings; i++)
		print_property(out, host->settings[i].name, host->settings[i].value);
	for (size_t i = 0; i < run->nr_notices; i++)
		print_property(out, "notice", run->notices[i]);
	fputs("    </properties>\n", out);
}

/* @run is NULL for a merged suite. The caller frees the XML. */
static char *suite_xml(const struct junit_suite *suite, const struct run_result *run)
{
	size_t counts[VERDICT_FAILED + 1] = {};
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for_each_in_list(struct junit_test, test, &suite->tests)
		counts[test->verdict]++;
	markup(out,
	       "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
	       suite->name, suite->tests.count, counts[VERDICT_FAILED],
	       counts[VERDICT_INCONCLUSIVE], counts[VERDICT_UNTESTED]);
	if (run)
		print_run_facts(out, suite->name, run);
	else
		fputs(" time=\"0\">\n", out);
	for_each_in_list(struct junit_test, test, &suite->tests)
		print_test(out, suite->name, test);
	fputs("  </testsuite>\n", out);
	return buffer_close(&buffer);
}

static void add_case(struct junit_suite *suite, const struct case_result *c,
		     const struct reporter_options *options)
{
	struct junit_test *test = pool_alloc(1, sizeof(*test));
	enum verdict verdict = case_verdict(c, &options->policy);

	*test = (struct junit_test){ c->name, case_is_flaky(c) ? "flaky" : status_name(c->status),
				     .verdict = verdict, .seconds = c->seconds };
	list_add(&suite->tests, test);
	if (verdict != VERDICT_PASSED)
		test->message = describe_outcome(c);
	if (verdict == VERDICT_UNTESTED && c->status != STATUS_SKIP)
		test->message = pool_printf("%s: %s", status_name(c->status), test->message);
	if (verdict >= VERDICT_INCONCLUSIVE && c->proves)
		list_add(&test->texts, c->proves);
	/* ->doubt says how the host disturbed a case that passed. */
	if (verdict >= VERDICT_INCONCLUSIVE || options->verbose ||
	    (verdict == VERDICT_PASSED ? c->note || c->doubt :
					 c->trace && c->status != STATUS_SKIP))
		add_lines(&test->texts, evidence_rows(c, options));
}

size_t junit_add_run(struct document *doc, const char *name, const struct run_result *run)
{
	/* JUnit cannot say that a run went wrong as a whole, so that becomes one more case. */
	struct case_result whole = { .name = "run", .rerun = "", .status = STATUS_ERROR };
	struct junit_suite suite = { .name = name };
	size_t mark = pool_mark();
	char *xml;

	for_each_item(c, run->cases, run->nr_cases)
		add_case(&suite, c, &doc->options);
	if (!run->complete) {
		whole.reason = describe_interruption(run);
	} else if (doc->options.policy.require_pmu &&
		   run_verdict(run, &(struct verdict_policy){}) == VERDICT_UNTESTED) {
		whole.status = STATUS_FAIL;
		whole.reason = pool_strdup(run->untestable ?: why_untested(run));
	}
	if (whole.reason)
		add_case(&suite, &whole, &doc->options);
	/* The document keeps the XML and not the cases, so that the caller can free the run. */
	xml = suite_xml(&suite, run);
	pool_release(mark);
	list_add(&doc->suites, pool_text(xml));
	return strlen(xml);
}

void junit_add_suite(struct document *doc, const struct junit_suite *suite)
{
	if (suite->tests.count)
		list_add(&doc->suites, pool_text(suite_xml(suite, NULL)));
}

void junit_print(const struct document *doc)
{
	puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vpmu-check\">");
	for_each_in_list(char, xml, &doc->suites)
		fputs(xml, stdout);
	puts("</testsuites>");
}
