// SPDX-License-Identifier: GPL-2.0-only
/* One page that needs no other file, leads with what is wrong, and reads well without its script.
 */
#include "report/html/page.h"

#include <stdlib.h>

#include "report/findings_text.h"
#include "vpmu/util.h"

/* More notes of one kind than this are folded, so that they hide nothing below them. */
#define MAX_NOTES_SHOWN 4

static void put_header(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	struct details details = {};
	FILE *out = page->out;

	html_begin(out, fleet_verdict(fleet),
		   TEXT("KVM guest PMU on %zu host%s", fleet->nr_hosts, plural(fleet->nr_hosts)));
	details_add(&details, "hosts", describe_host_verdicts(fleet, NULL));
	details_add(&details, "cases", describe_counts(&fleet->counts));
	details_add(&details, "blame", describe_blames(&page->findings));
	details_add(&details, "leaks", findings_leaks(&fleet->findings));
	fputs("<dl>", out);
	html_details(out, &details);
	fputs("</dl>\n<nav><a href=\"#findings\">Findings</a> <a href=\"#hosts\">Hosts</a>", out);
	if (page->plots->nr_hosts)
		fputs(" <a href=\"#measurements\">Measurements</a>", out);
	fputs("</nav></header>\n<main>\n", out);
}

static void put_notes(const struct html_page *page, const struct remarks *remarks,
		      const char *class, const char *label)
{
	size_t count = remarks->texts.count;
	FILE *out = page->out;

	if (!count)
		return;
	fputs("<ul class=\"notes\">", out);
	for (size_t i = 0; i < count; i++) {
		if (i == MAX_NOTES_SHOWN)
			fprintf(out,
				"</ul><details class=\"more\"><summary>%zu more like these</summary>"
				"<ul class=\"notes\">",
				count - i);
		html_note(out, class, label,
			  fold_hosts(page->fleet->host_names, remarks->hosts[i].numbers,
				     remarks->hosts[i].count, FOLD_ALL),
			  remarks->texts.names[i]);
	}
	fputs(count > MAX_NOTES_SHOWN ? "</ul></details>\n" : "</ul>\n", out);
}

static void put_remarks(const struct html_page *page, enum remark_kind kind, const char *class)
{
	put_notes(page, &page->fleet->remarks[kind], class, remark_label(kind));
}

static void put_odd_hosts(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	struct remarks odd = {};

	for (const struct group *g = fleet->groups; g < fleet->groups + fleet->nr_groups; g++)
		for (const struct cohort *c = g->cohorts; c < g->cohorts + g->nr_cohorts; c++)
			for (size_t i = 0; c->oddity && i < c->hosts.count; i++)
				remarks_add(&odd, xstrdup(c->oddity), c->hosts.numbers[i]);
	put_notes(page, &odd, "odd", "ODD HOST");
	remarks_free(&odd);
}

static void put_findings(const struct html_page *page)
{
	fprintf(page->out, "<section id=\"findings\"><h2>%s</h2>\n",
		fleet_verdict(page->fleet) == VERDICT_PASSED ? "Nothing fails the run" :
							       "What is wrong");
	put_remarks(page, REMARK_ABSENT, "fail");
	put_remarks(page, REMARK_INCOMPLETE, "error");
	put_remarks(page, REMARK_UNTESTABLE, "known");
	html_shelf(page->out, &page->findings, RANK_FAIL);
	put_odd_hosts(page);
	put_remarks(page, REMARK_NOTICE, "skip");
	for (enum rank shelf = RANK_KNOWN; shelf > RANK_ABSENT; shelf--)
		html_shelf(page->out, &page->findings, shelf);
	fputs("</section>\n", page->out);
}

void html_host_kind(FILE *out, const struct host_kind *kind)
{
	html_element(out, "<span class=\"kind\" title=\"", kind->kernel, "");
	html_element(out, kind->cpu_name ? " on " : "", kind->cpu_name, "\">");
	html_element(out, "<small>", kind->cpu, "</small> ");
	html_element(out, "", kind->kernel, "</span>");
}

/* The plots' labels have room only for a CPU's numbers. */
static void put_cpu_names(const struct html_page *page)
{
	struct name_set cpus = {};

	for (size_t i = 0; i < page->plots->kind_keys.count; i++) {
		const struct host_kind *kind = &page->plots->kinds[i];

		if (kind->cpu_name)
			name_set_take(&cpus, xasprintf("%s is %s", kind->cpu, kind->cpu_name));
	}
	for (size_t i = 0; i < cpus.count; i++)
		html_element(page->out, i ? "; " : " By family and model, ", cpus.names[i],
			     i + 1 == cpus.count ? "." : "");
	name_set_free(&cpus);
}

static void put_plots(const struct html_page *page)
{
	size_t nr_plotted = page->plots->nr_hosts, nr_hosts = page->fleet->nr_hosts;
	FILE *out = page->out;

	fprintf(out,
		"<section id=\"measurements\"><h2>Measurements</h2>\n"
		"<p class=\"hint\">From %zu of %zu host%s.",
		nr_plotted, nr_hosts, plural(nr_hosts));
	if (nr_plotted < nr_hosts && nr_hosts > MAX_HOSTS_PLOTTED && !page->fleet->verbose)
		fputs(" A fleet this large is sampled, but for the counts that failed; --verbose "
		      "takes every host.",
		      out);
	if (page->plots->nr_left_out)
		fprintf(out, " There is no room for %zu more measurement%s.",
			page->plots->nr_left_out, plural(page->plots->nr_left_out));
	put_cpu_names(page);
	fputs("</p>\n", out);
	html_count_plot(page);
	html_skid_plots(page);
	html_cost_plots(page);
	if (page->fleet->verbose)
		html_measurements(page);
	fputs("</section>\n", out);
}

void fleet_print_html(const struct fleet *fleet, const struct plots *plots, FILE *out)
{
	struct html_page page = {
		.fleet = fleet,
		.plots = plots,
		.findings = { .findings = &fleet->findings,
			      .host_names = fleet->host_names,
			      .policy = fleet->policy,
			      .verbose = fleet->verbose },
		.out = out,
	};

	html_plan_blocks(&page.findings);
	put_header(&page);
	put_findings(&page);
	html_groups(&page);
	if (plots->nr_hosts)
		put_plots(&page);
	html_end(out);
	free(page.findings.blocks);
}
