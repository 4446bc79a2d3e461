// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "output/findings_text.h"
#include "report/html/page.h"
#include "util/array.h"

/* Past about this many findings a page is slow to open, so each test shows only its share. */
#define BLOCK_BUDGET	    3000
#define MIN_BLOCKS_PER_TEST 5
#define MAX_OPEN_BLOCKS	    5

static void add_block(struct html_page *page, const struct finding *first, size_t count)
{
	page->blocks = grow_array(page->blocks, page->nr_blocks, sizeof(*page->blocks));
	page->blocks[page->nr_blocks++] = (struct html_block){ first, count };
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

void html_plan_blocks(struct html_page *page)
{
	const struct findings *findings = &page->fleet->findings;
	size_t share = blocks_per_test(findings);

	for (size_t first = 0, count; first < findings->count; first += count) {
		count = findings_of_test(findings, first);
		for (size_t i = 0; i < count && i < share; i++)
			add_block(page, &findings->items[first + i], 1);
		if (count > share)
			add_block(page, &findings->items[first + share], count - share);
	}
}

static char *describe_gist(const struct html_block *block)
{
	const struct case_result *c = &block->first->example;

	if (block->count > 1)
		return xasprintf("%zu more outcomes", block->count);
	return c->title ? xstrdup(c->title) : describe_outcome(c);
}

static void put_summary(FILE *out, const struct html_block *block, const struct name_set *cases,
			const struct name_set *hosts)
{
	const struct case_result *c = &block->first->example;

	fputs("<summary>", out);
	html_badge(out, case_passed(c) && c->doubt ? "doubt" : mark_name(case_mark(c)),
		   finding_label(c));
	html_element_owned(out, "<code>", fold_names(cases->names, cases->count, NAMES_WIDTH / 3),
			   "</code>");
	html_element_owned(out, "<span class=\"gist\">", describe_gist(block), "</span>");
	if (hosts->count == 1)
		html_element(out, "<span class=\"count\">", hosts->names[0], "</span>");
	else
		fprintf(out, "<span class=\"count\">%zu hosts</span>", hosts->count);
	fputs("</summary>", out);
}

static void put_block(const struct html_page *page, size_t number)
{
	const struct html_block *block = &page->blocks[number];
	const struct case_result *c = &block->first->example;
	bool open = number < MAX_OPEN_BLOCKS && case_is_failure(c, &page->fleet->policy);
	struct name_set cases = {}, hosts = {};
	struct details details = {};
	FILE *out = page->out;

	findings_gather(block->first, block->count, page->fleet->host_names, &cases, &hosts);
	fprintf(out, "<details class=\"finding\" id=\"f%zu\"%s>", number, open ? " open" : "");
	put_summary(out, block, &cases, &hosts);
	if (c->proves && c->status != STATUS_BLOCKED)
		html_element(out, "<p>", c->proves, "</p>");
	fputs("<dl>", out);
	details_add(&details, "hosts", fold_names(hosts.names, hosts.count, FOLD_ALL));
	details_add(&details, "cases", fold_names(cases.names, cases.count, FOLD_ALL));
	if (block->count > 1)
		details_add(&details, "values",
			    xstrdup("vpmu-check report --verbose lists them all."));
	html_details(out, &details);
	if (block->count == 1) {
		details = describe_case(c, NULL, page->fleet->verbose);
		html_details(out, &details);
	}
	fputs("</dl></details>\n", out);
	name_set_free(&cases);
	name_set_free(&hosts);
}

void html_findings(const struct html_page *page)
{
	char *steps = findings_next_steps(&page->fleet->findings, &page->fleet->policy, NULL);

	fputs("<section id=\"findings\"><h2>Findings</h2>\n", page->out);
	if (!page->nr_blocks)
		fputs("<p class=\"hint\">None: no case that ran did anything but pass.</p>\n",
		      page->out);
	if (steps)
		html_element_owned(page->out, "<pre class=\"hint\">", steps, "</pre>\n");
	for (size_t i = 0; i < page->nr_blocks; i++)
		put_block(page, i);
	fputs("</section>\n", page->out);
}
