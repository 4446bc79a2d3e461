// SPDX-License-Identifier: GPL-2.0-only
/* One run, for a person. */
#include <stdlib.h>
#include <string.h>

#include "report/digest.h"
#include "report/evidence.h"
#include "report/findings_text.h"
#include "report/format.h"
#include "util/buffer.h"
#include "util/version.h"
#include "vpmu/util.h"

#define ERASE_LINE	 "\r\033[K"
#define BAR_WIDTH	 24
#define REDRAW_SECONDS	 0.05
#define VERBOSE_COLUMN	 9
#define HOST_FACT_COLUMN 2

static void erase_progress(const struct reporter *reporter)
{
	if (reporter->console.interactive)
		fputs(ERASE_LINE, reporter->out);
}

/* Never fills the last column: a line that wraps cannot be erased. */
static void draw_progress(struct reporter *reporter, const char *name)
{
	size_t width = console_width(&reporter->console), used = 0;
	size_t planned = reporter->nr_planned ?: 1;
	char bar[BAR_WIDTH + 1] = {}, *counts, *tail;

	if (!width)
		return;
	counts = reporter->nr_failed ?
			 xasprintf("%zu/%zu, %zu failed", reporter->nr_done, reporter->nr_planned,
				   reporter->nr_failed) :
			 xasprintf("%zu/%zu", reporter->nr_done, reporter->nr_planned);
	erase_progress(reporter);
	if (BAR_WIDTH + strlen("[] ") + strlen(counts) < width) {
		for (size_t i = 0; i < BAR_WIDTH; i++)
			bar[i] = i < reporter->nr_done * BAR_WIDTH / planned ? '#' : '.';
		fputc('[', reporter->out);
		console_put(&reporter->console, reporter->nr_failed ? COLOUR_RED : COLOUR_GREEN,
			    bar);
		fputs("] ", reporter->out);
		used = BAR_WIDTH + strlen("[] ");
	}
	tail = xasprintf("%s  %s", counts, name);
	tail[strnlen(tail, width - used - 1)] = '\0';
	console_put(&reporter->console, COLOUR_NONE, tail);
	free(counts);
	free(tail);
	reporter->progress_drawn_at = monotonic_seconds();
}

static void begin(struct reporter *reporter, const struct run_result *run)
{
	const struct console *console = &reporter->console;
	char *kernel = describe_kernel(&run->host);
	char *title =
		xasprintf("vpmu-check %s on %s, Linux %s", run->suite_version ?: suite_version,
			  run->host.hostname ?: "an unnamed host", kernel);

	console_put(console, COLOUR_BOLD, title);
	free(title);
	free(kernel);
	fputc('\n', reporter->out);
	console_field_owned(console, HOST_FACT_COLUMN, "CPU", describe_cpu(&run->host));
	if (reporter->options.is_native)
		console_field_owned(console, HOST_FACT_COLUMN, "PMU",
				    describe_pmu(&run->host.hardware));
	else
		console_field_owned(console, HOST_FACT_COLUMN, "guest PMU",
				    describe_guest_pmu(&run->host));
	if (run->host.nr_biases)
		console_field_owned(console, HOST_FACT_COLUMN, "counts",
				    describe_biases(&run->host));
	if (reporter->options.verbose)
		fputc('\n', reporter->out);
	if (!reporter->untestable)
		draw_progress(reporter, "");
}

static void list_case(const struct reporter *reporter, const struct case_result *c)
{
	const struct console *console = &reporter->console;
	const char *remark = c->status == STATUS_SKIP ? c->reason : c->note;
	struct details details = {};

	erase_progress(reporter);
	console_put(console, case_colour(c), case_label(c));
	fprintf(reporter->out, "%*s", VERBOSE_COLUMN - (int)strlen(case_label(c)), "");
	console_put(console, COLOUR_NONE, c->name);
	if (remark && (!reporter->untestable || c->status != STATUS_SKIP)) {
		fputs("   ", reporter->out);
		console_put(console, COLOUR_DIM, remark);
	}
	fputc('\n', reporter->out);
	details_add(&details, "measured", describe_measurements(c));
	details_add(&details, "allowed", describe_allowances(c));
	details_add_tries(&details, c);
	console_details(console, VERBOSE_COLUMN + 2, &details);
}

static void add_case(struct reporter *reporter, const struct case_result *c)
{
	bool due = monotonic_seconds() - reporter->progress_drawn_at >= REDRAW_SECONDS ||
		   case_is_failure(c, &reporter->options.policy);

	if (reporter->options.verbose)
		list_case(reporter, c);
	if (!reporter->untestable && (due || reporter->options.verbose))
		draw_progress(reporter, c->name);
}

/* Returns whether any needed more than a line. */
static bool print_findings(const struct reporter *reporter, const struct run_result *run,
			   char **leaks)
{
	struct findings findings = {};
	struct findings_style style = {
		.verbose = reporter->options.verbose,
		.policy = reporter->options.policy,
		.rerun_command = reporter->options.rerun_command,
	};
	bool printed_blocks;

	for (size_t i = 0; i < run->nr_cases; i++)
		if (case_is_finding(&run->cases[i], style.verbose) &&
		    !is_ruled_out(run, &run->cases[i]))
			findings_add(&findings, &run->cases[i], 0);
	findings_fold(&findings);
	printed_blocks = findings_print_blocks(&reporter->console, &findings, &style);
	findings_print_digest(&reporter->console, &findings, &style, printed_blocks);
	*leaks = findings_leaks(&findings);
	findings_free(&findings);
	return printed_blocks;
}

static void print_commonest_note(const struct console *console, const struct run_result *run)
{
	struct digest notes = {};

	for (const struct case_result *c = run->cases; c < run->cases + run->nr_cases; c++)
		if (c->status == STATUS_PASS && c->note)
			name_set_add(&digest_line(&notes, c->note)->cases, c->name);
	digest_flush(&notes, console, COLOUR_YELLOW, "NOTE", 1);
}

static void print_untestable(const struct console *console, const struct run_result *run)
{
	struct status_counts counts = run_result_count(run);

	fputc('\n', console->out);
	console_put(console, COLOUR_YELLOW,
		    counts.of[STATUS_SKIP] + counts.of[STATUS_BLOCKED] == counts.total ?
			    "Nothing could be tested." :
			    "Nothing could be tested but what KVM owes a host with no guest PMU.");
	fputc('\n', console->out);
	console_field(console, HOST_FACT_COLUMN, "cause", run->untestable);
	if (run->remedy)
		console_field(console, HOST_FACT_COLUMN, "remedy", run->remedy);
}

static void print_blame(const struct reporter *reporter, const struct run_result *run)
{
	const char *separator = "Blame:   ";

	for (enum blame blame = BLAME_KVM; blame < NR_BLAMES; blame++) {
		size_t count = 0;

		for (const struct case_result *c = run->cases; c < run->cases + run->nr_cases; c++)
			count += case_is_failure(c, &reporter->options.policy) &&
				 case_is_blamed_on(c, blame);
		if (!count)
			continue;
		fprintf(reporter->out, "%s%s for %zu", separator, blame_name(blame), count);
		separator = ", ";
	}
	if (*separator == ',')
		fputc('\n', reporter->out);
}

/* What the first case that could not be judged would need, or NULL. */
static const char *first_lack(const struct run_result *run)
{
	for (const struct case_result *c = run->cases; c < run->cases + run->nr_cases; c++)
		if (c->status == STATUS_ERROR && c->advice)
			return c->advice;
	return NULL;
}

static void print_summary(const struct reporter *reporter, const struct run_result *run,
			  const char *leaks)
{
	const struct verdict_policy *policy = &reporter->options.policy;
	struct status_counts counts = run_result_count(run);
	enum verdict verdict = run_verdict(run, policy);
	char *text = describe_counts(&counts);
	struct buffer buffer;

	fprintf(buffer_open(&buffer), "%s in %.1f s", text, run->seconds);
	free(text);
	if (!run->complete) {
		text = describe_interruption(run);
		fprintf(buffer.file, "; incomplete: %s", text);
		free(text);
	}
	if (run->complete && !run->untestable && !reporter->nr_failed && why_untested(run))
		fprintf(buffer.file, "; %s", why_untested(run));
	if (verdict == VERDICT_INCONCLUSIVE && first_lack(run))
		fprintf(buffer.file, "; to tell, %s", first_lack(run));
	if (verdict == VERDICT_FAILED && !reporter->nr_failed)
		fputs("; --require-pmu makes that a failure", buffer.file);
	if (policy->strict && (counts.of[STATUS_KNOWN] || counts.of[STATUS_BLOCKED]))
		fputs("; --strict makes known and blocked cases failures", buffer.file);
	if (leaks)
		fprintf(buffer.file, ". %s", leaks);
	text = buffer_close(&buffer);
	console_verdict(&reporter->console, verdict, text);
	free(text);
}

static void end(struct reporter *reporter, const struct run_result *run)
{
	bool printed_blocks;
	char *leaks;

	erase_progress(reporter);
	if (run->untestable)
		print_untestable(&reporter->console, run);
	printed_blocks = print_findings(reporter, run, &leaks) || run->untestable;
	if (!reporter->options.verbose && !reporter->options.brief_notes)
		print_commonest_note(&reporter->console, run);
	for (size_t i = 0; i < run->nr_notices; i++)
		console_remark(&reporter->console, COLOUR_YELLOW, "NOTICE", run->notices[i]);
	/* A healthy run has no empty line, so that two of them fit on a screen. */
	if (printed_blocks || run->nr_notices || reporter->options.verbose)
		fputc('\n', reporter->out);
	print_blame(reporter, run);
	print_summary(reporter, run, leaks);
	free(leaks);
}

const struct output_format text_format = {
	.name = "text",
	.begin = begin,
	.add_case = add_case,
	.end = end,
};
