// SPDX-License-Identifier: GPL-2.0-only
#include "output/findings_text.h"

#include <stdlib.h>
#include <string.h>

#include "output/describe.h"
#include "vpmu/util.h"

/* One bug can fail a test with another wrong value in each case; a few make the point. */
#define MAX_BLOCKS_PER_TEST 3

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
	console_put(console, case_colour(c), case_label(c));
	fputs("  ", console->out);
	return strlen(case_label(c)) + 2;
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
	struct details details = describe_case(&finding->example, style->rerun_command);

	print_heading(console, &finding->example);
	if (finding->nr_cases > 1)
		print_names(console, "cases",
			    fold_names(finding->cases, finding->nr_cases, names_width(style)),
			    finding->nr_cases);
	print_hosts(console, finding, style);
	for (size_t i = 0; i < details.count; i++)
		console_field(console, DETAIL_COLUMN, details.lines[i].label,
			      details.lines[i].text);
	details_free(&details);
}

static void print_skip(const struct console *console, const struct finding *finding,
		       const struct findings_style *style)
{
	console_remark(console, case_colour(&finding->example), case_label(&finding->example),
		       finding->example.reason ?: "No reason was given.");
	print_names(console, finding->nr_cases > 1 ? "cases" : "case",
		    fold_names(finding->cases, finding->nr_cases, names_width(style)),
		    finding->nr_cases);
	print_hosts(console, finding, style);
}

static void print_abridged(const struct console *console, const struct finding *findings,
			   size_t count, const struct findings_style *style)
{
	struct name_set cases = {}, hosts = {};

	findings_gather(findings, count, style->host_names, &cases, &hosts);
	print_label(console, &findings->example);
	fprintf(console->out, "%zu more outcomes of the same test; --verbose shows them\n", count);
	print_names(console, "cases", fold_names(cases.names, cases.count, NAMES_WIDTH),
		    cases.count);
	if (hosts.count)
		print_names(console, "hosts", fold_names(hosts.names, hosts.count, NAMES_WIDTH),
			    hosts.count);
	name_set_free(&cases);
	name_set_free(&hosts);
}

static void print_test(const struct console *console, const struct finding *findings, size_t count,
		       const struct findings_style *style)
{
	bool skips = findings->example.status == STATUS_SKIP;
	bool abridge = !skips && !style->verbose && count > MAX_BLOCKS_PER_TEST;
	size_t shown = abridge ? MAX_BLOCKS_PER_TEST - 1 : count;

	for (size_t i = 0; i < shown; i++)
		(skips ? print_skip : print_in_full)(console, &findings[i], style);
	if (abridge)
		print_abridged(console, findings + shown, count - shown, style);
}

void findings_print(const struct console *console, const struct findings *findings,
		    const struct findings_style *style)
{
	for (size_t first = 0, count; first < findings->count; first += count) {
		count = findings_of_test(findings, first);
		print_test(console, findings->items + first, count, style);
	}
}
