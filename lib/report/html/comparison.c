// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as one page: what holds the upgrade back, then the warnings, then the rest, folded.
 */
#include "report/html/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "report/compare/wording.h"
#include "report/html/findings.h"
#include "vpmu/util.h"

struct page {
	const struct comparison *comparison;
	struct html_findings findings;
	FILE *out;
};

static void put_header(const struct page *page)
{
	const struct comparison *comparison = page->comparison;
	struct details details = {};

	html_begin(page->out, comparison_verdict(comparison),
		   TEXT("What changed in the KVM guest PMU on %zu host%s", comparison->nr_hosts,
			plural(comparison->nr_hosts)));
	for (enum side side = 0; side < NR_SIDES; side++)
		details_add(&details, side_name(side), describe_side(comparison, side));
	details_add(&details, "outcome", describe_comparison(comparison));
	for (size_t i = 0; i < comparison->warnings.texts.count; i++) {
		char *names = describe_reach(comparison, &comparison->warnings.hosts[i], FOLD_ALL);

		details_add(&details, "warning",
			    xasprintf("%s%s%s", comparison->warnings.texts.names[i],
				      names ? ". On " : "", names ?: ""));
		free(names);
	}
	details_add(&details, "blame", describe_blames(&page->findings));
	for (enum verdict verdict = VERDICT_FAILED; verdict > VERDICT_PASSED; verdict--) {
		struct host_list hosts = hosts_with_verdict(comparison, verdict);

		details_add(&details, verdict_word(verdict),
			    describe_reach(comparison, &hosts, FOLD_ALL));
		free(hosts.numbers);
	}
	details_add(&details, "hint", describe_acceptable(comparison));
	fputs("<dl>", page->out);
	html_details(page->out, &details);
	fputs("</dl></header>\n<main>\n", page->out);
}

static void open_box(const struct page *page, const char *class, const char *label,
		     const char *title, bool open)
{
	fprintf(page->out, "<details class=\"changes\"%s><summary>", open ? " open" : "");
	html_badge(page->out, class, label);
	html_element(page->out, "<span class=\"title\">", title, "</span></summary><ul>\n");
}

/* Frees @text, which may be NULL. */
static void put_item(const struct page *page, const char *heading, char *text,
		     const struct host_list *hosts)
{
	char *names = describe_reach(page->comparison, hosts, FOLD_ALL);

	html_element(page->out, "<li><b>", heading, "</b>");
	if (text)
		html_element_owned(page->out, "<code>", text, "</code>");
	if (names)
		html_element_owned(page->out, "<span class=\"count\">on ", names, "</span>");
	fputs("</li>\n", page->out);
}

static void close_box(const struct page *page)
{
	fputs("</ul></details>\n", page->out);
}

static void put_gaps(const struct page *page)
{
	const struct remarks *gaps = &page->comparison->gaps;

	if (!gaps->texts.count)
		return;
	open_box(page, "fail", "NOT RUN", "Results that are missing or not whole", true);
	for (size_t i = 0; i < gaps->texts.count; i++)
		put_item(page, gaps->texts.names[i], NULL, &gaps->hosts[i]);
	close_box(page);
}

/* Writes the section if its ->fails is @failing. */
static void put_section(const struct page *page, enum change_kind kind, bool failing)
{
	struct change_section section = change_section(page->comparison, kind);

	if (section.nr_rows && section.fails == failing) {
		if (failing)
			open_box(page, "fail", "FAIL", section.title, true);
		else if (kind == CHANGE_ACCEPTED)
			open_box(page, "known", "KNOWN", section.title, true);
		else if (kind == CHANGE_FIXED)
			open_box(page, "pass", "FIXED", section.title, false);
		else
			open_box(page, "skip", "NOTE", section.title, false);
		for (const struct change_row *row = section.rows;
		     row < section.rows + section.nr_rows; row++)
			put_item(page, row->first->text,
				 fold_names(row->cases.names, row->cases.count, FOLD_ALL),
				 row->hosts);
		close_box(page);
	}
	change_section_free(&section);
}

static void put_differences(const struct page *page, const struct host_changes *changes,
			    bool is_warning)
{
	if (!changes->seen.texts.count)
		return;
	if (is_warning)
		open_box(page, "known", "WARNING", SMALLER_PMU_WARNING, true);
	else
		open_box(page, "skip", "NOTE", "The hosts differ", true);
	for (size_t i = 0; i < changes->seen.texts.count; i++) {
		const struct host_difference *d = &changes->items[i];

		put_item(page, d->what, xasprintf("%s -> %s", d->before, d->after),
			 &changes->seen.hosts[i]);
	}
	close_box(page);
}

static void put_costs(const struct page *page)
{
	const struct cost_changes *costs = &page->comparison->costs;
	char *title;

	if (!costs->seen.texts.count)
		return;
	title = costs_title(page->comparison);
	open_box(page, "known", "WARNING", title, true);
	for (size_t i = 0; i < costs->seen.texts.count; i++)
		put_item(page, costs->items[i].name, describe_grown_cost(&costs->items[i]),
			 &costs->seen.hosts[i]);
	close_box(page);
	free(title);
}

void comparison_print_html(const struct comparison *comparison, bool verbose, FILE *out)
{
	struct page page = {
		.comparison = comparison,
		.findings = { .findings = &comparison->regressions,
			      .host_names =
				      compares_folders(comparison) ? comparison->host_names : NULL,
			      .policy.strict = true, /* a known issue can be a regression too */
			      .verbose = verbose },
		.out = out,
	};

	html_plan_blocks(&page.findings);
	put_header(&page);
	if (comparison_verdict(comparison) != VERDICT_PASSED) {
		fputs("<section id=\"findings\"><h2>What is wrong</h2>\n", out);
		put_gaps(&page);
		for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
			put_section(&page, kind, true);
		html_shelf(out, &page.findings, RANK_FAIL);
		fputs("</section>\n", out);
	}
	fputs("<section id=\"changes\"><h2>Changes that do not hold it back</h2>\n", out);
	put_differences(&page, &comparison->guest_losses, true);
	put_costs(&page);
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		put_section(&page, kind, false);
	put_differences(&page, &comparison->differences, false);
	fputs("</section>\n", out);
	html_end(out);
	free(page.findings.blocks);
}
