// SPDX-License-Identifier: GPL-2.0-only
/* The host x area grid. */
#include <stdlib.h>

#include "output/findings_text.h"
#include "report/html/cell.h"
#include "util/escape.h"
#include "vpmu/util.h"

/* In a larger fleet, hosts that came out alike share a row. */
#define MAX_HOSTS_UNFOLDED 32
#define ROW_NAMES_WIDTH	   36

struct row {
	struct host_list hosts; /* part of a cohort's list */
	size_t group;
	bool odd;
};

static size_t plan_rows(const struct fleet *fleet, struct row *rows)
{
	bool fold = fleet->nr_hosts > MAX_HOSTS_UNFOLDED;
	size_t count = 0;

	for (size_t number = 0; number < fleet->nr_groups; number++) {
		const struct group *g = &fleet->groups[number];

		for (const struct cohort *c = g->cohorts; c < g->cohorts + g->nr_cohorts; c++) {
			size_t step = fold ? c->hosts.count : 1;

			for (size_t i = 0; i < c->hosts.count; i += step)
				rows[count++] = (struct row){
					.hosts = { c->hosts.numbers + i, step },
					.group = number,
					.odd = c->oddity,
				};
		}
	}
	return count;
}

static void put_group_heading(const struct html_page *page, size_t number)
{
	const struct fleet *fleet = page->fleet;
	const struct host_summary *host =
		&fleet->hosts[fleet->groups[number].hosts.numbers[0]].facts;

	fprintf(page->out,
		"<tr class=\"group\"><th colspan=\"%zu\"><a href=\"#g%zu\">Group %zu</a>",
		fleet->areas.count + 1, number + 1, number + 1);
	html_element(page->out, " ", host->cpu_name ?: host->vendor, "");
	if (host->microcode)
		html_element(page->out, ", microcode ", host->microcode, "");
	html_element_owned(page->out, ", Linux ", describe_kernel(host), "</th></tr>\n");
}

/* Leaves the row open. data-hosts serves the search box. */
static void put_row_heading(const struct html_page *page, const struct host_list *hosts)
{
	char *const *names = page->fleet->host_names;

	fputs("<tr data-hosts=\"", page->out);
	for (size_t i = 0; i < hosts->count; i++)
		html_element(page->out, i ? " " : "", names[hosts->numbers[i]], "");
	html_element_owned(page->out, "\"><th scope=\"row\" title=\"",
			   fold_hosts(names, hosts->numbers, hosts->count, 4 * NAMES_WIDTH), "\">");
	html_element_owned(page->out, "<span>",
			   fold_hosts(names, hosts->numbers, hosts->count, ROW_NAMES_WIDTH),
			   "</span> ");
	if (hosts->count > 1)
		fprintf(page->out, "<small>%zu hosts</small> ", hosts->count);
}

static void put_row(const struct html_page *page, const struct row *row, const struct cell *cells)
{
	const struct fleet_host *host = &page->fleet->hosts[row->hosts.numbers[0]];

	put_row_heading(page, &row->hosts);
	if (row->odd)
		html_badge(page->out, "odd", "ODD");
	if (!host->complete)
		html_badge(page->out, "error", remark_label(REMARK_INCOMPLETE));
	if (host->untestable)
		html_badge(page->out, "known", remark_label(REMARK_UNTESTABLE));
	fputs("</th>", page->out);
	for (size_t area = 0; area < page->fleet->areas.count; area++)
		put_cell(page->out, &cells[area], row->hosts.count);
	fputs("</tr>\n", page->out);
}

static void put_absent_rows(const struct html_page *page)
{
	const struct remarks *absent = &page->fleet->remarks[REMARK_ABSENT];
	size_t nr_areas = page->fleet->areas.count ?: 1;

	if (absent->texts.count)
		fprintf(page->out,
			"<tbody><tr class=\"group\"><th colspan=\"%zu\">No result</th></tr>\n",
			nr_areas + 1);
	for (size_t i = 0; i < absent->texts.count; i++) {
		put_row_heading(page, &absent->hosts[i]);
		fprintf(page->out, "</th><td class=\"absent\" colspan=\"%zu\">", nr_areas);
		html_element(page->out, "", absent->texts.names[i], "</td></tr>\n");
	}
}

static void put_table(const struct html_page *page, const struct row *rows, const struct grid *grid)
{
	const struct name_set *areas = &page->fleet->areas;

	fputs("<div class=\"scroll\"><table><thead><tr><th>host</th>", page->out);
	for (size_t i = 0; i < areas->count; i++)
		html_element(page->out, "<th scope=\"col\">", areas->names[i], "</th>");
	fputs("</tr></thead>\n", page->out);
	for (size_t i = 0; i < grid->nr_layers; i++) {
		if (!i || rows[i].group != rows[i - 1].group) {
			fputs("<tbody>", page->out);
			put_group_heading(page, rows[i].group);
		}
		put_row(page, &rows[i], &grid->cells[i * grid->size]);
	}
	put_absent_rows(page);
	fputs("</table></div>", page->out);
}

void html_host_grid(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	struct row *rows = xcalloc(fleet->nr_hosts, sizeof(*rows));
	struct grid grid = grid_create(fleet, plan_rows(fleet, rows), fleet->areas.count);

	for (size_t row = 0; row < grid.nr_layers; row++)
		for (size_t i = 0; i < rows[row].hosts.count; i++)
			grid.layer_of_host[rows[row].hosts.numbers[i]] = row;
	for (size_t i = 0; i < fleet->case_names.count; i++)
		grid.cell_of_case[i] = fleet->cases[i].area;
	grid_fill(&grid, page);

	fputs("<section id=\"hosts\"><h2>Hosts by area</h2>\n"
	      "<input type=\"search\" placeholder=\"Find a host\" aria-label=\"Find a host\" hidden>"
	      "<p class=\"hint\">A cell counts the cases with the worst status on one host. "
	      "Click an underlined one for the details.</p>\n",
	      page->out);
	put_table(page, rows, &grid);
	fputs("<p class=\"hint\" id=\"no-match\" hidden>No host has that name.</p></section>\n",
	      page->out);
	grid_free(&grid);
	free(rows);
}
