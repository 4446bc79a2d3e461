// SPDX-License-Identifier: GPL-2.0-only
#include "sample_results.h"

#include <errno.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/buffer.h"
#include "vpmu/util.h"

static const struct reporter_options text = { .format = FORMAT_TEXT };

/* Eight counters fail one test, with one wrong value or with eight. */
static struct run_result failing_run(bool alike)
{
	struct run_result run = sample_run();

	ADD_CASE(&run, .name = "count.instructions.gp0", .note = "erratum X allows 1 more");
	ADD_CASE(&run, .name = "count.instructions.gp1", .note = "erratum X allows 1 more");
	ADD_CASE(&run, .name = "a.slots", .status = STATUS_SKIP, .reason = "no slots event");
	ADD_CASE(&run, .name = "b.slots", .status = STATUS_SKIP, .reason = "no slots event");
	for (int i = 0; i < 8; i++) {
		struct case_result *c =
			ADD_CASE(&run, .status = STATUS_FAIL, .proves = "It stops.",
				 .expected = "0 branches", .similar_fixes = "abc\ndef");

		c->name = xasprintf("filter.running.gp%d", i);
		c->where = xasprintf("counter gp%d", i);
		c->observed = xasprintf("%d", alike ? 1000 : 1000 + i);
	}
	return run;
}

static void siblings_skips_and_notes_fold(void **state)
{
	struct run_result run = failing_run(true);
	char *output = sample_output(&run, &text);

	(void)state;
	assert_has_text(output, "\nFAIL  filter.running.gp0   It stops.\n"
				"      cases     8: filter.running.gp[0-7]\n"
				"      expected  0 branches\n"
				"      observed  1000\n"
				"      where     counter gp0\n"
				"      similar   bugs were fixed by abc\n"
				"                def\n"
				"      rerun     vpmu-check run filter.running.gp0\n"
				"\nHINT  vpmu-check run --trace filter.running.gp0"
				"   # all that the VMM and the guest did\n"
				"      vpmu-check reproduce filter.running.gp0"
				"   # a C program that shows the failure\n"
				"\nSKIP   no slots event (2 cases)\n"
				"NOTE   erratum X allows 1 more (2 cases of count.instructions)\n"
				"\nVerdict: FAIL. 2 passed, 8 failed, 2 skipped in 0.0 s\n");
	assert_lacks_text(output, "\033");
	free(output);
	output = sample_output(&run, &(struct reporter_options){ .brief_notes = true });
	assert_lacks_text(output, "erratum");
	free(output);
	run_result_free(&run);
}

static void differing_values_are_abridged_unless_verbose(void **state)
{
	struct run_result run = failing_run(false);
	char *brief = sample_output(&run, &text);
	char *verbose = sample_output(&run, &(struct reporter_options){ .verbose = true });

	(void)state;
	assert_int_equal(count_occurrences(brief, "observed"), 2);
	assert_has_text(brief, "6: filter.running.gp[2-7]");
	assert_int_equal(count_occurrences(verbose, "observed"), 8);
	assert_has_text(verbose, "PASS     count.instructions.gp1   erratum X");
	free(brief);
	free(verbose);
	run_result_free(&run);
}

static void a_healthy_run_takes_a_line_for_each_cause(void **state)
{
	struct run_result run = sample_run();
	char *output;

	(void)state;
	ADD_CASE(&run, .name = "b.old", .status = STATUS_KNOWN, .reason = "Untitled.\nFix: abc");
	ADD_CASE(&run, .name = "a.on.gp0", .status = STATUS_KNOWN, .title = "T", .reason = "R",
		 .proves = "One test.", .observed = "1");
	ADD_CASE(&run, .name = "a.once.gp0", .status = STATUS_KNOWN, .title = "T", .reason = "S",
		 .proves = "Another.", .observed = "2");
	for (int i = 0; i < 5; i++) {
		struct case_result *c = ADD_CASE(&run, .tries = 4);

		c->name = xasprintf("c.gp%d", i);
		c->doubt = xasprintf("%d SMIs", i);
	}
	output = sample_output(&run, &text);
	assert_has_text(output, "  guest PMU none\n"
				"KNOWN  T (2 cases of a)\n"
				"KNOWN  Untitled. (b.old)\n"
				"DOUBT  0 SMIs (c.gp0)\n"
				"DOUBT  1 SMIs (c.gp1)\n"
				"DOUBT  2 SMIs (c.gp2); --verbose shows 2 more DOUBT lines\n"
				"Verdict: PASS. 5 passed (5 in doubt), 3 known in 0.0 s\n");
	free(output);
	run_result_free(&run);
}

static void verbose_text_lists_each_cases_evidence(void **state)
{
	struct run_result run = sample_run();
	char *output;

	(void)state;
	sample_add_evidence(&run);
	output = sample_output(&run, &(struct reporter_options){ .verbose = true });
	assert_has_text(output, "FAIL     evidence.failed\n"
				"           measured  count.branches: 16 branches (must be 15)\n");
	assert_has_text(output, "           tolerance amd-vmrun: up to 2\n"
				"PASS     evidence.retried\n"
				"           tries     2\n"
				"           discarded pmi.count at x86/b.c:7: expected one PMI;");
	assert_has_text(output, "PASS     evidence.doubtful\n"
				"           tries     4\n"
				"           in doubt  an SMI in every try\n");
	free(output);
	run_result_free(&run);
}

static void a_result_of_the_default_runs_size_is_under_a_mebibyte(void **state)
{
	struct measurement measurements[4];
	struct named_value allowance = { "amd-vmrun", 12 };
	struct run_result run = sample_run();
	char *output;

	(void)state;
	/* Names of 25, 50, 75 and 100 characters. */
	for (int i = 0; i < 4; i++)
		measurements[i] = (struct measurement){ .name = xasprintf("%*s", 25 * (i + 1), ""),
							.unit = "instructions",
							.value = 100019,
							.min = 100019,
							.max = 100021 };
	for (int i = 0; i < 1400; i++)
		ADD_CASE(&run, .name = "overflow.rearm_on_time.instructions.gp0",
			 .event = "instructions", .counter = "gp0", .seconds = 0.01, .tries = 1,
			 .note = "allows for erratum amd-vmrun", .measurements = measurements,
			 .nr_measurements = i < 300 ? 4 : 3, .allowances = &allowance,
			 .nr_allowances = 1);
	output = sample_output(&run, &(struct reporter_options){ .format = FORMAT_JSON });
	assert_int_equal(count_occurrences(output, "\"unit\""), 4500);
	assert_in_range(strlen(output), 0, 1 << 20);
	for (int i = 0; i < 4; i++)
		free(measurements[i].name);
	free(output);
	run_result_free(&run);
}

static void an_untestable_host_gives_its_cause_once(void **state)
{
	struct run_result run = sample_run();

	(void)state;
	run.untestable = xstrdup("the PMU is off");
	run.remedy = xstrdup("turn it on");
	ADD_CASE(&run, .name = "a", .status = STATUS_SKIP, .reason = run.untestable);
	ADD_CASE(&run, .name = "b", .status = STATUS_SKIP, .reason = run.untestable);
	for (enum report_format format = FORMAT_TEXT; format <= FORMAT_KTAP; format++) {
		char *output = sample_output(&run, &(struct reporter_options){ .format = format });

		assert_int_equal(count_occurrences(output, "the PMU is off"), 1);
		assert_int_equal(count_occurrences(output, "turn it on"), 1);
		assert_has_text(output, "NOT TESTED");
		free(output);
	}
	run_result_free(&run);
}

static void every_format_marks_an_interrupted_run(void **state)
{
	static const char *const marks[] = {
		[FORMAT_TEXT] =
			"INCONCLUSIVE. 1 passed in 0.0 s; incomplete: interrupted after 1 of 5",
		[FORMAT_KTAP] = "\nBail out! interrupted after 1 of 5 cases\n",
		[FORMAT_JSON] = "\"complete\": false",
		[FORMAT_JUNIT] = "message=\"interrupted after 1 of 5 cases\"",
	};
	struct run_result run = sample_run();

	(void)state;
	ADD_CASE(&run, .name = "a");
	run.complete = false;
	run.nr_planned = 5;
	for (enum report_format format = 0; format < COUNT_OF(marks); format++) {
		char *output = sample_output(&run, &(struct reporter_options){ .format = format });

		assert_has_text(output, marks[format]);
		free(output);
	}
	run_result_free(&run);
}

static void write_errors_reach_the_caller(void **state)
{
	struct run_result run = failing_run(true);

	(void)state;
	signal(SIGPIPE, SIG_IGN);
	for (enum report_format format = FORMAT_TEXT; format <= FORMAT_JUNIT; format++) {
		struct reporter_options options = { .format = format };
		FILE *out = fopen("/dev/full", "w");
		int ends[2];

		assert_int_equal(replay_into(&options, &run, out), -ENOSPC);
		fclose(out);
		assert_int_equal(pipe(ends), 0);
		close(ends[0]);
		out = fdopen(ends[1], "w");
		assert_int_equal(replay_into(&options, &run, out), -EPIPE);
		fclose(out);
	}
	run_result_free(&run);
}

static char *terminal_output(unsigned short columns, const char *term, const char *no_colour)
{
	struct run_result run = failing_run(true);
	struct buffer buffer;
	int master, slave;
	FILE *out;

	setenv("TERM", term, 1);
	setenv("NO_COLOR", no_colour, 1);
	assert_int_equal(
		openpty(&master, &slave, NULL, NULL, &(struct winsize){ .ws_col = columns }), 0);
	out = fdopen(slave, "w");
	assert_int_equal(replay_into(&text, &run, out), 0);
	fclose(out);
	buffer_open(&buffer);
	for (char byte; read(master, &byte, 1) == 1;)
		fputc(byte, buffer.file);
	close(master);
	run_result_free(&run);
	return buffer_close(&buffer);
}

static void a_terminal_gets_what_it_can_show(void **state)
{
	char *colour = terminal_output(80, "xterm", ""), *plain = terminal_output(80, "xterm", "1");
	char *dumb = terminal_output(80, "dumb", ""), *narrow = terminal_output(20, "xterm", "1");

	(void)state;
	assert_has_text(colour, "\033[1;31mFAIL\033[0m");
	assert_has_text(plain,
			"\r\033[K[############............] 6/12, 2 failed  filter.running.gp1");
	assert_lacks_text(plain, "\033[0m");
	assert_lacks_text(dumb, "\033");
	assert_has_text(narrow, "\r\033[K6/12, 2 failed  fil\r");
	free(colour);
	free(plain);
	free(dumb);
	free(narrow);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(siblings_skips_and_notes_fold),
		cmocka_unit_test(differing_values_are_abridged_unless_verbose),
		cmocka_unit_test(a_healthy_run_takes_a_line_for_each_cause),
		cmocka_unit_test(verbose_text_lists_each_cases_evidence),
		cmocka_unit_test(a_result_of_the_default_runs_size_is_under_a_mebibyte),
		cmocka_unit_test(an_untestable_host_gives_its_cause_once),
		cmocka_unit_test(every_format_marks_an_interrupted_run),
		cmocka_unit_test(write_errors_reach_the_caller),
		cmocka_unit_test(a_terminal_gets_what_it_can_show),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
