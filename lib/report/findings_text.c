// SPDX-License-Identifier: GPL-2.0-only
#include "report/findings_text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/digest.h"
#include "vpmu/util.h"

/* One bug can fail a test with another wrong value in each case; a few make the point. */
#define MAX_BLOCKS_PER_TEST 3
/* A noisy host can give each case a doubt of its own. */
#define MAX_LINES_OF_DOUBTS 3
#define MAX_LINES_OF_SKIPS  2

#define NO_REASON "No reason was given."

char *fold_hosts(char *const *host_names, const size_t *hosts, size_t count, size_t width)
{
	char **names = xcalloc(count, sizeof(*names)), *folded;

	for (size_t i = 0; i < count; i++)
		names[i] = host_names[hosts[i]];
	folded = fold_names(names, count, width);
	free(names);
	return folded;
}

static size_t names_width(const struct findings_style *style)
{
	return style->verbose ? FOLD_ALL : NAMES_WIDTH;
}

static void print_names(const struct console *console, const char *label, char *folded,
			size_t count)
{
	if (count > 1)
		console_field_owned(console, DETAIL_COLUMN, label,
				    xasprintf("%zu: %s", count, folded));
	else
		console_field(console, DETAIL_COLUMN, label, folded);
	free(folded);
}

static void print_hosts(const struct console *console, const struct finding *finding,
			const struct findings_style *style)
{
	if (style->host_names)
		print_names(console, finding->nr_hosts > 1 ? "hosts" : "host",
			    fold_hosts(style->host_names, finding->hosts, finding->nr_hosts,
				       names_width(style)),
			    finding->nr_hosts);
}

/* Returns the column that it reached. */
static size_t print_label(const struct console *console, const struct case_result *c)
{
	fputc('\n', console->out);
	console_put(console, case_colour(c), finding_label(c));
	fputs("  ", console->out);
	return strlen(finding_label(c)) + 2;
}

static void print_heading(const struct console *console, const struct case_result *c)
{
	size_t column = print_label(console, c) + strlen(c->name) + strlen("   ");
	unsigned int width = console_width(console);

	console_put(console, COLOUR_BOLD, c->name);
	if (!c->proves) {
		fputc('\n', console->out);
		return;
	}
	if (width && column + strlen(c->proves) > width)
		fprintf(console->out, "\n%*s", DETAIL_COLUMN, "");
	else
		fputs("   ", console->out);
	console_paragraph(console, DETAIL_COLUMN, c->proves);
}

static void print_in_full(const struct console *console, const struct finding *finding,
			  const struct findings_style *style)
{
	struct details details =
		describe_case(&finding->example, style->rerun_command, style->verbose);

	print_heading(console, &finding->example);
	if (finding->nr_cases > 1)
		print_names(console, "cases",
			    fold_names(finding->cases, finding->nr_cases, names_width(style)),
			    finding->nr_cases);
	print_hosts(console, finding, style);
	console_details(console, DETAIL_COLUMN, &details);
}

static void print_skip(const struct console *console, const struct finding *finding,
		       const struct findings_style *style)
{
	console_remark(console, case_colour(&finding->example), case_label(&finding->example),
		       finding->example.reason ?: NO_REASON);
	print_names(console, finding->nr_cases > 1 ? "cases" : "case",
		    fold_names(finding->cases, finding->nr_cases, names_width(style)),
		    finding->nr_cases);
	print_hosts(console, finding, style);
}

static bool has_cause(const struct finding *finding)
{
	return finding->example.cause && finding->example.status == STATUS_FAIL;
}

static void print_abridged(const struct console *console, const struct finding *findings,
			   size_t count, const struct findings_style *style)
{
	struct name_set cases = {}, hosts = {};

	findings_gather(findings, count, style->host_names, &cases, &hosts);
	print_label(console, &findings->example);
	if (has_cause(findings))
		fprintf(console->out, "%zu more case%s with that cause; --verbose shows each\n",
			cases.count, plural(cases.count));
	else
		fprintf(console->out, "%zu more outcomes of the same test; --verbose shows them\n",
			count);
	print_names(console, "cases", fold_names(cases.names, cases.count, NAMES_WIDTH),
		    cases.count);
	if (hosts.count)
		print_names(console, "hosts", fold_names(hosts.names, hosts.count, NAMES_WIDTH),
			    hosts.count);
	name_set_free(&cases);
	name_set_free(&hosts);
}

static bool takes_one_line(const struct case_result *c, const struct findings_style *style)
{
	if (style->verbose || shows_trace(c, false) || case_is_failure(c, &style->policy))
		return false;
	return c->status == STATUS_KNOWN || c->status == STATUS_SKIP || case_passed(c);
}

static bool has_trace(const struct finding *findings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (findings[i].example.trace)
			return true;
	return false;
}

/* Returns whether it printed anything. */
static bool print_test(const struct console *console, const struct finding *findings, size_t count,
		       const struct findings_style *style)
{
	size_t most = has_cause(findings) ? 1 : MAX_BLOCKS_PER_TEST;
	bool abridge = !style->verbose && count > most && !has_trace(findings, count) &&
		       !takes_one_line(&findings->example, style);
	size_t shown = abridge ? MAX(most - 1, 1) : count;
	bool printed = false;

	for (const struct finding *finding = findings; finding < findings + shown; finding++) {
		const struct case_result *c = &finding->example;

		if (takes_one_line(c, style))
			continue;
		if (c->status == STATUS_SKIP && !c->trace)
			print_skip(console, finding, style);
		else
			print_in_full(console, finding, style);
		printed = true;
	}
	if (abridge)
		print_abridged(console, findings + shown, count - shown, style);
	return printed;
}

bool findings_print_blocks(const struct console *console, const struct findings *findings,
			   const struct findings_style *style)
{
	char *steps = findings_next_steps(findings, &style->policy, style->rerun_command);
	bool printed = false;

	for (size_t first = 0, count; first < findings->count; first += count) {
		count = findings_of_test(findings, first);
		printed |= print_test(console, findings->items + first, count, style);
	}
	if (steps)
		console_remark(console, COLOUR_BOLD, "HINT", steps);
	free(steps);
	return printed;
}

static const char *cause_of(const struct case_result *c)
{
	if (case_passed(c))
		return c->doubt;
	if (c->title && *c->title)
		return c->title;
	return c->reason ?: NO_REASON;
}

static void add_to_digest(struct digest *digest, const struct finding *finding,
			  const struct findings_style *style)
{
	const struct case_result *c = &finding->example;
	char *cause =
		c->severity ? xasprintf("%s: %s", c->severity, cause_of(c)) : xstrdup(cause_of(c));
	struct digest_line *line = digest_line(digest, cause);

	findings_gather(finding, 1, style->host_names, &line->cases, &line->hosts);
	free(cause);
}

static size_t max_lines_for(const struct case_result *c)
{
	if (c->status == STATUS_SKIP)
		return MAX_LINES_OF_SKIPS;
	return case_passed(c) ? MAX_LINES_OF_DOUBTS : SIZE_MAX;
}

void findings_print_digest(const struct console *console, const struct findings *findings,
			   const struct findings_style *style, bool set_apart)
{
	const struct finding *end = findings->items + findings->count;
	struct digest digest = {};

	for (const struct finding *finding = findings->items; finding < end; finding++) {
		const struct case_result *c = &finding->example;
		const char *label = finding_label(c);

		if (takes_one_line(c, style)) {
			fputs(set_apart ? "\n" : "", console->out);
			set_apart = false;
			add_to_digest(&digest, finding, style);
		}
		/* The order of findings keeps those with one label together. */
		if (finding + 1 == end || strcmp(label, finding_label(&finding[1].example)) != 0)
			digest_flush(&digest, console, case_colour(c), label, max_lines_for(c));
	}
}
