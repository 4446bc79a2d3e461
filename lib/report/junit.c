// SPDX-License-Identifier: GPL-2.0-only
/* Builds the test suites of a run or a document, and prints them as JUnit XML. */
#include "report/junit.h"

#include <string.h>

#include "report/markup.h"
#include "util/buffer.h"

/* For suites that merge many hosts. Escaping can make a byte five, and GitLab takes 30 MB. */
#define MAX_MESSAGE_BYTES	 200
#define MAX_TEXTS_PER_TEST	 5
#define MAX_TEXT_BYTES_PER_SUITE 4000000

struct junit_test {
	const char *name, *type, *message;
	enum ci_result result;
	double seconds;
	struct list texts; /* each is printed with a newline after it */
	size_t nr_texts_left_out;
};

struct junit_suite *junit_add_suite(struct document *doc, const char *name)
{
	struct junit_suite *suite = list_get(&doc->suites, sizeof(*suite), name);

	*suite = (struct junit_suite){ .name = name, .keeps_every_text = doc->options.verbose };
	return suite;
}

void junit_merge(struct junit_suite *suite, const char *name, enum ci_result result,
		 const char *message, const char *text)
{
	struct junit_test *test = list_get(&suite->tests, sizeof(*test), name);

	test->name = name;
	if (result > test->result) {
		test->result = result;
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

static void add_lines(struct list *lines, const struct list *rows)
{
	for_each_in_list(struct row, row, rows)
		list_add_text(lines, "%-10s%s", row->label, row->text);
}

char *junit_finding_text(const struct finding *finding, bool verbose)
{
	struct list lines = {}, names = {};

	add_row(&names, "hosts", format_hosts(&finding->hosts, verbose ? ANY_WIDTH : NAMES_WIDTH));
	if (finding->cases.count > 1)
		add_row(&names, "cases", format_names(&finding->cases, NAMES_WIDTH));
	list_add_text(&lines, "%s  %s", finding->label, finding->proves ?: "");
	add_lines(&lines, &finding->rows);
	add_lines(&lines, &names);
	list_add(&lines, ""); /* for an empty line before the next text */
	return list_join(&lines, "\n");
}

static void print_test(FILE *out, const char *class, const struct junit_test *test)
{
	const char *element = "system-out";

	markup(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"%s\"", class, test->name,
	       test->seconds > 0 ? TEXT("%.3f", test->seconds) : "0");
	if (test->result == CI_PASSED && !test->texts.count) {
		fputs("/>\n", out);
		return;
	}
	fputc('>', out);
	if (test->result == CI_SKIPPED)
		markup(out, "<skipped message=\"%s\"/>", test->message);
	if (test->result >= CI_ERROR) {
		element = test->result == CI_ERROR ? "error" : "failure";
		markup(out, test->type ? "<%s type=\"%s\"" : "<%s", element, test->type);
		/* Some readers show only the element's text, so that is never empty. */
		markup(out, " message=\"%s\">%s", test->message,
		       test->texts.count ? "" : test->message);
	} else if (test->texts.count) {
		fputs("<system-out>", out);
	}
	for_each_in_list(char, text, &test->texts)
		markup(out, "%s\n", text);
	if (test->result >= CI_ERROR || test->texts.count) {
		if (test->nr_texts_left_out)
			markup(out, "%zu more in the text and HTML formats",
			       test->nr_texts_left_out);
		markup(out, "</%s>", element);
	}
	fputs("</testcase>\n", out);
}

/* Leaves the tag open, for more attributes. */
static void open_suite(FILE *out, const char *name, size_t nr_tests, const size_t *counts)
{
	markup(out,
	       "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
	       name, nr_tests, counts[CI_FAILURE], counts[CI_ERROR], counts[CI_SKIPPED]);
}

void junit_print(FILE *out, const struct document *doc)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vpmu-check\">\n",
	      out);
	for_each_in_list(char, xml, &doc->run_suites)
		fputs(xml, out);
	for_each_in_list(struct junit_suite, suite, &doc->suites) {
		size_t counts[NR_CI_RESULTS] = {};

		if (!suite->tests.count)
			continue;
		for_each_in_list(struct junit_test, test, &suite->tests)
			counts[test->result]++;
		open_suite(out, suite->name, suite->tests.count, counts);
		fputs(" time=\"0\">\n", out);
		for_each_in_list(struct junit_test, test, &suite->tests)
			print_test(out, suite->name, test);
		fputs("  </testsuite>\n", out);
	}
	fputs("</testsuites>\n", out);
}

static void print_case(FILE *out, const char *class, const struct case_result *c,
		       const struct reporter_options *options)
{
	size_t mark = pool_mark();
	struct junit_test test = { c->name, case_is_flaky(c) ? "flaky" : status_name(c->status),
				   .result = case_ci_result(c, &options->policy),
				   .seconds = c->seconds };
	/* ->doubt says how the host disturbed a case that passed. */
	bool shows_evidence = test.result >= CI_ERROR || options->verbose ||
			      (test.result == CI_PASSED ? c->note || c->doubt :
							  c->trace && c->status != STATUS_SKIP);

	if (test.result != CI_PASSED)
		test.message = pool_text(describe_outcome(c));
	if (test.result == CI_SKIPPED && c->status != STATUS_SKIP)
		test.message = pool_printf("%s: %s", status_name(c->status), test.message);
	if (test.result >= CI_ERROR && c->proves)
		list_add(&test.texts, c->proves);
	if (shows_evidence) {
		struct list rows = evidence_rows(c, options);

		add_lines(&test.texts, &rows);
	}
	print_test(out, class, &test);
	pool_release(mark);
}

static void print_property(FILE *out, const char *name, const char *value)
{
	if (value)
		markup(out, "      <property name=\"%s\" value=\"%s\"/>\n", name, value);
}

/* JUnit cannot say that a run went wrong as a whole, so that becomes one more case, named "run". */
static struct case_result case_for_whole_run(const struct run_result *run, bool require_pmu)
{
	struct case_result c = { .name = "run", .rerun = "", .status = STATUS_ERROR };

	if (!run->complete) {
		c.reason = pool_text(describe_interruption(run));
	} else if (require_pmu &&
		   run_verdict(run, &(struct verdict_policy){}) == VERDICT_UNTESTED) {
		c.status = STATUS_FAIL;
		c.reason = pool_strdup(run->untestable ?: why_untested(run));
	}
	return c;
}

size_t junit_add_run(struct document *doc, const char *name, const struct run_result *run)
{
	const struct reporter_options *options = &doc->options;
	struct case_result whole = case_for_whole_run(run, options->policy.require_pmu);
	const struct host_summary *host = &run->host;
	size_t counts[NR_CI_RESULTS] = {};
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < run->nr_cases; i++)
		counts[case_ci_result(&run->cases[i], &options->policy)]++;
	counts[case_ci_result(&whole, &options->policy)] += !!whole.reason;
	open_suite(out, name, run->nr_cases + !!whole.reason, counts);
	markup(out, " hostname=\"%s\"", name);
	/* Ant's schema allows no time zone, so this is only "2026-12-01T09:30:00". */
	if (run->started)
		markup(out, " timestamp=\"%s\"", TEXT("%.19s", run->started));
	fprintf(out, " time=\"%.3f\">\n    <properties>\n", run->seconds);
	print_property(out, "cpu", pool_text(describe_cpu(host)));
	print_property(out, "microcode", host->microcode);
	print_property(out, "kernel", pool_text(describe_kernel(host)));
	print_property(out, "guest_pmu", pool_text(describe_guest_pmu(host)));
	for (size_t i = 0; i < host->nr_settings; i++)
		print_property(out, host->settings[i].name, host->settings[i].value);
	for (size_t i = 0; i < run->nr_notices; i++)
		print_property(out, "notice", run->notices[i]);
	fputs("    </properties>\n", out);
	for (size_t i = 0; i < run->nr_cases; i++)
		print_case(out, name, &run->cases[i], options);
	if (whole.reason)
		print_case(out, name, &whole, options);
	fputs("  </testsuite>\n", out);
	/* The document keeps the XML and not the cases, so that the caller can free the run. */
	list_add(&doc->run_suites, pool_text(buffer_close(&buffer)));
	return buffer.length;
}
