// SPDX-License-Identifier: GPL-2.0-only
/* A comparison, for a person. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/compare/wording.h"
#include "report/findings_text.h"
#include "vpmu/util.h"

#define INDENT 2
/* Values longer than this together go on a line each. */
#define SIDE_BY_SIDE_WIDTH 64
/* On a large fleet each host can have a change of its own. */
#define MAX_ROWS_SHOWN 20

struct page {
	const struct comparison *comparison;
	struct console console;
	bool verbose;
};

static void print_title(const struct page *page, enum colour colour, const char *title)
{
	fputc('\n', page->console.out);
	console_put(&page->console, colour, title);
	fputc('\n', page->console.out);
}

static void print_indented(const struct page *page, int column, const char *text)
{
	fprintf(page->console.out, "%*s", column, "");
	console_paragraph(&page->console, column, text);
}

/* A line that names @hosts, unless there is only one to speak of. */
static void print_reach(const struct page *page, int column, const struct host_list *hosts,
			size_t width)
{
	char *names = describe_reach(page->comparison, hosts, page->verbose ? FOLD_ALL : width);
	char *line = names ? xasprintf("on %s", names) : NULL;

	if (line)
		print_indented(page, column, line);
	free(names);
	free(line);
}

/* "  label   text", and below the text the hosts, unless it is true of all. Frees @text. */
static void print_fact(const struct page *page, const char *label, int width, char *text,
		       const struct host_list *hosts)
{
	char *padded = xasprintf("%-*s", width, label);

	if (hosts->count < page->comparison->nr_hosts) {
		char *names = describe_reach(page->comparison, hosts,
					     page->verbose ? FOLD_ALL : NAMES_WIDTH);
		char *alone = text;

		text = xasprintf("%s\non %s", alone, names);
		free(alone);
		free(names);
	}
	console_field_owned(&page->console, INDENT, padded, text);
	free(padded);
}

static void print_differences(const struct page *page, enum colour colour, const char *title,
			      const struct host_changes *changes)
{
	size_t count = changes->seen.texts.count;
	int width = 0;

	if (count)
		print_title(page, colour, title);
	for (size_t i = 0; i < count; i++)
		width = MAX(width, (int)strlen(changes->items[i].what));
	for (size_t i = 0; i < count; i++) {
		const struct host_difference *d = &changes->items[i];
		bool fits = strlen(d->before) + strlen(d->after) <= SIDE_BY_SIDE_WIDTH;

		print_fact(page, d->what, width,
			   xasprintf("%s%s-> %s", d->before, fits ? " " : "\n", d->after),
			   &changes->seen.hosts[i]);
	}
}

static void print_sides(const struct page *page)
{
	const struct comparison *comparison = page->comparison;

	for (enum side side = 0; side < NR_SIDES; side++) {
		char *text = describe_side(comparison, side);

		fprintf(page->console.out, "%s  ", side_name(side));
		console_put(&page->console, COLOUR_NONE, text);
		fputc('\n', page->console.out);
		free(text);
	}
	if (!comparison->differences.seen.texts.count && !comparison->gaps.texts.count)
		print_title(page, COLOUR_BOLD, "The hosts have the same CPU, kernel and settings.");
	print_differences(page, COLOUR_BOLD, "The hosts differ", &comparison->differences);
	print_differences(page, COLOUR_YELLOW, "Warning: " SMALLER_PMU_WARNING,
			  &comparison->guest_losses);
}

static void print_section(const struct page *page, enum change_kind kind)
{
	struct change_section section = change_section(page->comparison, kind);
	size_t shown = page->verbose ? section.nr_rows : MIN(section.nr_rows, MAX_ROWS_SHOWN);
	enum colour colour = kind == CHANGE_FIXED			     ? COLOUR_GREEN :
			     kind == CHANGE_ACCEPTED || kind == CHANGE_FLAKY ? COLOUR_YELLOW :
									       COLOUR_BOLD;

	if (shown)
		print_title(page, section.fails ? COLOUR_RED : colour, section.title);
	for (const struct change_row *row = section.rows; row < section.rows + shown; row++) {
		char *cases = fold_names(row->cases.names, row->cases.count,
					 page->verbose ? FOLD_ALL : 4 * NAMES_WIDTH);

		print_indented(page, INDENT, row->first->text);
		print_indented(page, DETAIL_COLUMN, cases);
		print_reach(page, DETAIL_COLUMN, row->hosts, NAMES_WIDTH);
		free(cases);
	}
	if (shown < section.nr_rows)
		print_indented(page, INDENT,
			       TEXT("--verbose shows %zu more", section.nr_rows - shown));
	change_section_free(&section);
}

static void print_evidence(const struct page *page)
{
	const struct comparison *comparison = page->comparison;
	struct findings_style style = {
		.verbose = page->verbose,
		.policy.strict = true, /* a pass that became a known issue is a regression too */
		.host_names = compares_folders(comparison) ? comparison->host_names : NULL,
	};

	findings_print_blocks(&page->console, &comparison->regressions, &style);
}

static void print_costs(const struct page *page)
{
	const struct cost_changes *costs = &page->comparison->costs;
	size_t count = costs->seen.texts.count;
	char *title = costs_title(page->comparison);
	int width = 0;

	if (count)
		print_title(page, COLOUR_YELLOW, title);
	free(title);
	for (size_t i = 0; i < count; i++)
		width = MAX(width, (int)strlen(costs->items[i].name));
	for (size_t i = 0; i < count; i++)
		print_fact(page, costs->items[i].name, width, describe_grown_cost(&costs->items[i]),
			   &costs->seen.hosts[i]);
}

/* The hosts in these two need a visit, so their lists are whole. */
static void print_gaps(const struct page *page)
{
	const struct remarks *gaps = &page->comparison->gaps;

	if (gaps->texts.count)
		print_title(page, COLOUR_RED, "Not run");
	for (size_t i = 0; i < gaps->texts.count; i++) {
		print_indented(page, INDENT, gaps->texts.names[i]);
		print_reach(page, DETAIL_COLUMN, &gaps->hosts[i], FOLD_ALL);
	}
}

static void print_hosts_held_back(const struct page *page)
{
	print_title(page, COLOUR_BOLD, "Hosts that did not pass");
	for (enum verdict verdict = VERDICT_FAILED; verdict > VERDICT_PASSED; verdict--) {
		struct host_list hosts = hosts_with_verdict(page->comparison, verdict);

		if (hosts.count)
			console_field_owned(&page->console, INDENT,
					    TEXT("%-12s", verdict_word(verdict)),
					    describe_reach(page->comparison, &hosts, FOLD_ALL));
		free(hosts.numbers);
	}
}

/* Beside the verdict, which they put in doubt. */
static void print_warnings(const struct page *page)
{
	const struct remarks *warnings = &page->comparison->warnings;

	for (size_t i = 0; i < warnings->texts.count; i++) {
		print_title(page, COLOUR_YELLOW, "Warning");
		print_indented(page, INDENT, warnings->texts.names[i]);
		print_reach(page, DETAIL_COLUMN, &warnings->hosts[i], NAMES_WIDTH);
	}
}

void comparison_print_text(const struct comparison *comparison, bool verbose, FILE *out)
{
	struct page page = { comparison, console_open(out), verbose };
	enum verdict verdict = comparison_verdict(comparison);
	char *hint = describe_acceptable(comparison), *summary = describe_comparison(comparison);

	print_sides(&page);
	print_gaps(&page);
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++) {
		print_section(&page, kind);
		if (kind == CHANGE_REGRESSED)
			print_evidence(&page);
	}
	print_costs(&page);
	if (compares_folders(comparison) && verdict != VERDICT_PASSED)
		print_hosts_held_back(&page);
	print_warnings(&page);
	if (hint)
		console_remark(&page.console, COLOUR_BOLD, "HINT", hint);
	fputc('\n', out);
	console_verdict(&page.console, verdict, summary);
	free(hint);
	free(summary);
}
