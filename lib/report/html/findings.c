// SPDX-License-Identifier: GPL-2.0-only
#include "report/html/findings.h"

#include <stdlib.h>

#include "report/compare/change.h"
#include "report/findings_text.h"
#include "report/html/strip.h"
#include "util/array.h"
#include "util/buffer.h"

/* Past about this many findings a page is slow to open, so each test shows only its share. */
#define BLOCK_BUDGET	    3000
#define MIN_BLOCKS_PER_TEST 5
#define MAX_OPEN_BLOCKS	    3
#define MAX_LINES_UNFOLDED  20

static void add_block(struct html_findings *list, const struct finding *first, size_t count)
{
	list->blocks = grow_array(list->blocks, list->nr_blocks, sizeof(*list->blocks));
	list->blocks[list->nr_blocks++] = (struct html_block){ first, count };
}

static size_t blocks_per_test(const struct findings *findings)
{
	size_t nr_tests = 0;

	if (findings->count <= BLOCK_BUDGET)
		return BLOCK_BUDGET;
	for (size_t first = 0; first < findings->count; first += findings_of_test(findings, first))
		nr_tests++;
	return MIN_BLOCKS_PER_TEST + BLOCK_BUDGET / nr_tests;
}

void html_plan_blocks(struct html_findings *list)
{
	const struct findings *findings = list->findings;
	size_t share = blocks_per_test(findings);

	for (size_t first = 0, count; first < findings->count; first += count) {
		count = findings_of_test(findings, first);
		for (size_t i = 0; i < count && i < share; i++)
			add_block(list, &findings->items[first + i], 1);
		if (count > share)
			add_block(list, &findings->items[first + share], count - share);
	}
}

static char *describe_gist(const struct html_block *block)
{
	const struct case_result *c = &block->first->example;

	if (block->count > 1)
		return xasprintf("%zu more outcomes", block->count);
	return c->title ? xstrdup(c->title) : describe_outcome(c);
}

static enum rank shelf_of(const struct html_findings *list, size_t block)
{
	const struct case_result *c = &list->blocks[block].first->example;

	if (case_is_failure(c, &list->policy) || c->status == STATUS_ERROR)
		return RANK_FAIL;
	return case_rank(c);
}

static void put_summary(FILE *out, const struct html_block *block, const struct name_set *cases,
			const struct name_set *hosts)
{
	const struct case_result *c = &block->first->example;

	fputs("<summary>", out);
	html_badge(out, rank_name(case_rank(c)), finding_label(c));
	html_element_owned(out, "<code>", fold_names(cases->names, cases->count, NAMES_WIDTH / 4),
			   "</code>");
	html_element_owned(out, "<span class=\"gist\">", describe_gist(block), "</span>");
	if (c->blame && block->count == 1)
		html_element(out, "<span class=\"blame\">blame: ", c->blame, "</span>");
	if (hosts->count == 1)
		html_element(out, "<span class=\"count\">", hosts->names[0], "</span>");
	else if (hosts->count)
		fprintf(out, "<span class=\"count\">%zu hosts</span>", hosts->count);
	fputs("</summary>", out);
}

static void put_evidence(FILE *out, const struct case_result *c, bool verbose)
{
	struct details details = describe_case(c, NULL, verbose);
	struct measurement missed;

	if (case_is_wrong(c) && case_missed_bounds(c, &missed)) {
		fputs("<dt>bounds</dt><dd>", out);
		put_miss(out, &missed, case_rank(c));
		fputs("</dd>", out);
	}
	html_details(out, &details);
}

static void put_block(FILE *out, const struct html_findings *list, size_t number, bool open)
{
	const struct html_block *block = &list->blocks[number];
	const struct case_result *c = &block->first->example;
	struct name_set cases = {}, hosts = {};
	struct details details = {};

	findings_gather(block->first, block->count, list->host_names, &cases, &hosts);
	fprintf(out, "<details class=\"finding\" id=\"f%zu\"%s>", number, open ? " open" : "");
	put_summary(out, block, &cases, &hosts);
	if (c->proves && c->status != STATUS_BLOCKED)
		html_element(out, "<p>", c->proves, "</p>");
	fputs("<dl>", out);
	if (block->count == 1)
		put_evidence(out, c, list->verbose);
	details_add(&details, "hosts", fold_names(hosts.names, hosts.count, FOLD_ALL));
	details_add(&details, "cases", fold_names(cases.names, cases.count, FOLD_ALL));
	if (block->count > 1)
		details_add(&details, "values",
			    xstrdup("The text format's --verbose lists them all."));
	html_details(out, &details);
	fputs("</dl></details>\n", out);
	name_set_free(&cases);
	name_set_free(&hosts);
}

/* One bug can fail in many ways, which must not push the next bug off the screen. */
static void put_siblings(FILE *out, const struct html_findings *list, size_t first, size_t end)
{
	const struct finding *from = list->blocks[first].first;
	size_t count = list->blocks[end - 1].first + list->blocks[end - 1].count - from;
	struct name_set cases = {}, hosts = {};

	findings_gather(from, count, list->host_names, &cases, &hosts);
	fprintf(out, "<details class=\"more\"><summary>%zu more outcome%s %s", count, plural(count),
		from->example.cause ? "with that cause" : "of the same test");
	html_element_owned(out, "<span class=\"gist\">",
			   fold_names(cases.names, cases.count, NAMES_WIDTH), "</span>");
	html_element_owned(out, "<span class=\"count\">",
			   fold_names(hosts.names, hosts.count, NAMES_WIDTH / 4),
			   "</span></summary>\n");
	for (size_t i = first; i < end; i++)
		put_block(out, list, i, false);
	fputs("</details>\n", out);
	name_set_free(&cases);
	name_set_free(&hosts);
}

static void put_blocks(FILE *out, const struct html_findings *list, enum rank shelf)
{
	size_t nr_tests = 0;

	for (size_t first = 0, end; first < list->nr_blocks; first = end) {
		end = first + 1;
		if (shelf_of(list, first) != shelf)
			continue;
		while (shelf == RANK_FAIL && end < list->nr_blocks &&
		       list->blocks[end].first->test == list->blocks[first].first->test)
			end++;
		put_block(out, list, first, shelf == RANK_FAIL && nr_tests++ < MAX_OPEN_BLOCKS);
		if (end > first + 1)
			put_siblings(out, list, first + 1, end);
	}
}

static size_t blocks_on(const struct html_findings *list, enum rank shelf)
{
	size_t count = 0;

	for (size_t i = 0; i < list->nr_blocks; i++)
		count += shelf_of(list, i) == shelf;
	return count;
}

/* Where nothing failed, the known bugs and the blocked cases are the worst there is. */
static bool starts_open(const struct html_findings *list, enum rank shelf)
{
	return (shelf == RANK_KNOWN || shelf == RANK_BLOCKED) && !blocks_on(list, RANK_FAIL) &&
	       blocks_on(list, shelf) <= MAX_LINES_UNFOLDED;
}

static void put_shelf_summary(FILE *out, const struct html_findings *list, enum rank shelf)
{
	static const struct {
		const char *class, *label, *meaning;
	} shelves[NR_RANKS] = {
		[RANK_BLOCKED] = { "blocked", "BLOCKED",
				   "starved by the host's own use of the PMU" },
		[RANK_KNOWN] = { "known", "KNOWN", "failing just as a known issue describes" },
		[RANK_PASS_IN_DOUBT] = { "doubt", "DOUBT",
					 "passing, but with the last try still disturbed" },
		[RANK_SKIP] = { "skip", "SKIP", "not run, for want of something on the host" },
		[RANK_PASS] = { "pass", "PASS", "with a trace or a discarded failure" },
	};
	struct name_set cases = {}, hosts = {};

	for (size_t i = 0; i < list->nr_blocks; i++)
		if (shelf_of(list, i) == shelf)
			findings_gather(list->blocks[i].first, list->blocks[i].count,
					list->host_names, &cases, &hosts);
	fputs("<summary>", out);
	html_badge(out, shelves[shelf].class, shelves[shelf].label);
	fprintf(out,
		"<b>%zu case%s</b><span class=\"gist\">%s</span>"
		"<span class=\"count\">%zu host%s</span></summary>\n",
		cases.count, plural(cases.count), shelves[shelf].meaning, hosts.count,
		plural(hosts.count));
	name_set_free(&cases);
	name_set_free(&hosts);
}

void html_shelf(FILE *out, const struct html_findings *list, enum rank shelf)
{
	char *steps;

	if (!blocks_on(list, shelf))
		return;
	if (shelf != RANK_FAIL) {
		fprintf(out, "<details class=\"shelf\"%s>",
			starts_open(list, shelf) ? " open" : "");
		put_shelf_summary(out, list, shelf);
		put_blocks(out, list, shelf);
		fputs("</details>\n", out);
		return;
	}
	put_blocks(out, list, shelf);
	steps = findings_next_steps(list->findings, &list->policy, NULL);
	if (steps)
		html_element_owned(out, "<pre class=\"hint\">", steps, "</pre>\n");
}

char *describe_blames(const struct html_findings *list)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (enum blame blame = BLAME_NOBODY + 1; blame < NR_BLAMES; blame++) {
		size_t count = 0;

		for (size_t i = 0; i < list->findings->count; i++) {
			const struct finding *finding = &list->findings->items[i];

			if (case_is_failure(&finding->example, &list->policy) &&
			    case_is_blamed_on(&finding->example, blame))
				count += finding->nr_cases * finding->nr_hosts;
		}
		if (count)
			fprintf(out, "%s%s: %zu failure%s", ftell(out) ? "; " : "",
				blame_name(blame), count, plural(count));
	}
	return buffer_close(&buffer);
}
