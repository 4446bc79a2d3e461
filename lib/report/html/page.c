// SPDX-License-Identifier: GPL-2.0-only
/* One page that needs no other file, and that reads well without its script. */
#include "report/html/page.h"

#include <stdlib.h>

#include "output/findings_text.h"
#include "util/escape.h"
#include "vpmu/util.h"

#define MAX_ODD_SHOWN 20

#define EMBED(symbol, path)                                                                   \
	asm(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char symbol[] /* NOLINT(bugprone-macro-parentheses): a declarator */

EMBED(report_css, "lib/report/html/report.css");
EMBED(report_js, "lib/report/html/report.js");

void html_element(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	put_markup_text(out, text);
	fputs(close, out);
}

void html_element_owned(FILE *out, const char *open, char *text, const char *close)
{
	html_element(out, open, text, close);
	free(text);
}

void html_badge(FILE *out, const char *class, const char *label)
{
	fprintf(out, "<span class=\"badge %s\">%s</span> ", class, label);
}

void html_details(FILE *out, struct details *details)
{
	for (size_t i = 0; i < details->count; i++) {
		fprintf(out, "<dt>%s</dt>", details->lines[i].label);
		html_element(out, "<dd>", details->lines[i].text, "</dd>");
	}
	details_free(details);
}

static const char *verdict_class(enum verdict verdict)
{
	return verdict == VERDICT_PASSED ? "pass" : verdict == VERDICT_FAILED ? "fail" : "known";
}

static void put_header(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	enum verdict verdict = fleet_verdict(fleet);
	FILE *out = page->out;

	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<title>vpmu-check: %s, %zu host%s</title>\n<style>\n%s</style>\n<header><h1>",
		verdict_name(verdict), fleet->nr_hosts, plural(fleet->nr_hosts), report_css);
	html_badge(out, verdict_class(verdict), verdict_name(verdict));
	fprintf(out, "KVM guest PMU on %zu host%s</h1>\n<dl>", fleet->nr_hosts,
		plural(fleet->nr_hosts));
	html_element_owned(out, "<dt>hosts</dt><dd>", describe_host_verdicts(fleet, NULL), "</dd>");
	html_element_owned(out, "<dt>cases</dt><dd>", describe_counts(&fleet->counts), "</dd>");
	fputs("</dl>\n<nav><a href=\"#hosts\">Hosts</a> <a href=\"#groups\">Events</a> "
	      "<a href=\"#findings\">Findings</a>",
	      out);
	if (fleet->verbose)
		fputs(" <a href=\"#measurements\">Measurements</a>", out);
	fputs("</nav></header>\n<main>\n", out);
}

static void put_attention(const struct html_page *page, const char *class, const char *label,
			  const struct host_list *hosts, const char *text)
{
	fputs("<li>", page->out);
	html_badge(page->out, class, label);
	html_element_owned(
		page->out, "<div><b>",
		fold_hosts(page->fleet->host_names, hosts->numbers, hosts->count, FOLD_ALL),
		"</b>");
	html_element(page->out, "<p>", text, "</p></div></li>\n");
}

static void put_remarks(const struct html_page *page, enum remark_kind kind, const char *class)
{
	const struct remarks *remarks = &page->fleet->remarks[kind];

	for (size_t i = 0; i < remarks->texts.count; i++)
		put_attention(page, class, remark_label(kind), &remarks->hosts[i],
			      remarks->texts.names[i]);
}

static void put_odd_hosts(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	struct host_list unshown = {};
	size_t nr_odd = 0;

	for (const struct group *g = fleet->groups; g < fleet->groups + fleet->nr_groups; g++) {
		for (const struct cohort *c = g->cohorts; c < g->cohorts + g->nr_cohorts; c++) {
			if (c->oddity && nr_odd++ < MAX_ODD_SHOWN)
				put_attention(page, "odd", "ODD HOST", &c->hosts, c->oddity);
			else
				for (size_t i = 0; c->oddity && i < c->hosts.count; i++)
					host_list_add(&unshown, c->hosts.numbers[i]);
		}
	}
	if (unshown.count)
		put_attention(page, "odd", "ODD HOST", &unshown,
			      "These differ from their groups too; the grid shows where.");
	free(unshown.numbers);
}

void fleet_print_html(const struct fleet *fleet, FILE *out)
{
	struct html_page page = { .fleet = fleet, .out = out };

	html_plan_blocks(&page);
	put_header(&page);
	fputs("<ul id=\"attention\">", out);
	put_remarks(&page, REMARK_ABSENT, "fail");
	put_remarks(&page, REMARK_INCOMPLETE, "error");
	put_remarks(&page, REMARK_UNTESTABLE, "known");
	put_odd_hosts(&page);
	put_remarks(&page, REMARK_NOTICE, "skip");
	fputs("</ul>\n", out);
	html_host_grid(&page);
	html_event_grids(&page);
	html_findings(&page);
	if (fleet->verbose)
		html_measurements(&page);
	fprintf(out,
		"</main>\n<dialog><form method=\"dialog\"><h2></h2><button>Close</button></form>"
		"<div></div></dialog>\n<footer>vpmu-check " VPMU_VERSION "</footer>\n"
		"<script>\n%s</script>\n</html>\n",
		report_js);
	free(page.blocks);
}
