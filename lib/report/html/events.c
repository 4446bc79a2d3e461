// SPDX-License-Identifier: GPL-2.0-only
/* Each group's facts, and its event x counter grid. */
#include <stdlib.h>
#include <string.h>

#include "output/findings_text.h"
#include "report/groups.h"
#include "report/html/cell.h"
#include "vpmu/util.h"

/* Far above any PMU; they keep a damaged result from asking for an endless table. */
#define MAX_EVENTS	256
#define MAX_COUNTERS	64
#define MAX_OPEN_GROUPS 6

struct layout {
	size_t nr_events, nr_counters;
	size_t columns[MAX_COUNTERS]; /* counters' numbers, from left to right */
};

/* gp0 to gp10, then the fixed ones. */
static int compare_counters(const void *left, const void *right, void *context)
{
	char *const *names = context;
	const char *a = names[*(const size_t *)left], *b = names[*(const size_t *)right];

	return (*b == 'g') - (*a == 'g') ?: strverscmp(a, b);
}

static struct layout plan_layout(const struct fleet *fleet)
{
	struct layout layout = {
		.nr_events = fleet->events.count < MAX_EVENTS ? fleet->events.count : MAX_EVENTS,
	};

	for (; layout.nr_counters < fleet->counters.count && layout.nr_counters < MAX_COUNTERS;
	     layout.nr_counters++)
		layout.columns[layout.nr_counters] = layout.nr_counters;
	qsort_r(layout.columns, layout.nr_counters, sizeof(*layout.columns), compare_counters,
		fleet->counters.names);
	return layout;
}

static bool any_in_use(const struct cell *cells, size_t count, size_t stride)
{
	for (size_t i = 0; i < count; i++)
		if (cell_worst(&cells[i * stride]) != MARK_ABSENT)
			return true;
	return false;
}

/* Leaves out the events and counters that only other groups have. */
static void put_table(const struct html_page *page, const struct layout *layout,
		      const struct cell *cells)
{
	bool used[MAX_COUNTERS];
	FILE *out = page->out;

	if (!any_in_use(cells, layout->nr_events * layout->nr_counters, 1))
		return;
	fputs("<div class=\"scroll\"><table class=\"events\"><thead><tr><th>event</th>", out);
	for (size_t i = 0; i < layout->nr_counters; i++) {
		used[i] = any_in_use(&cells[layout->columns[i]], layout->nr_events,
				     layout->nr_counters);
		if (used[i])
			html_element(out, "<th scope=\"col\">",
				     page->fleet->counters.names[layout->columns[i]], "</th>");
	}
	fputs("</tr></thead>\n", out);
	for (size_t event = 0; event < layout->nr_events; event++) {
		const struct cell *row = &cells[event * layout->nr_counters];

		if (!any_in_use(row, layout->nr_counters, 1))
			continue;
		html_element(out, "<tr><th scope=\"row\"><span>", page->fleet->events.names[event],
			     "</span></th>");
		for (size_t i = 0; i < layout->nr_counters; i++)
			if (used[i])
				put_cell(out, &row[layout->columns[i]], 1);
		fputs("</tr>\n", out);
	}
	fputs("</table></div>", out);
}

static void put_group(const struct html_page *page, size_t number, const struct layout *layout,
		      const struct cell *cells)
{
	const struct fleet *fleet = page->fleet;
	const struct group *group = &fleet->groups[number];
	struct details details = describe_group(fleet, group);
	FILE *out = page->out;

	fprintf(out, "<details class=\"group\" id=\"g%zu\"%s><summary><b>Group %zu</b>", number + 1,
		number < MAX_OPEN_GROUPS ? " open" : "", number + 1);
	html_element_owned(out, "<span class=\"gist\">",
			   fold_hosts(fleet->host_names, group->hosts.numbers, group->hosts.count,
				      NAMES_WIDTH),
			   "</span>");
	html_element_owned(out, "<span class=\"count\">",
			   describe_host_verdicts(fleet, &group->hosts),
			   "</span></summary><div class=\"columns\"><dl>");
	if (group->nr_split_cases)
		details_add(&details, "split", describe_split(group));
	html_details(out, &details);
	fputs("</dl>", out);
	put_table(page, layout, cells);
	fputs("</div></details>\n", out);
}

void html_event_grids(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	struct layout layout = plan_layout(fleet);
	struct grid grid =
		grid_create(fleet, fleet->nr_groups, layout.nr_events * layout.nr_counters);

	for (size_t group = 0; group < fleet->nr_groups; group++)
		for (size_t i = 0; i < fleet->groups[group].hosts.count; i++)
			grid.layer_of_host[fleet->groups[group].hosts.numbers[i]] = group;
	for (size_t i = 0; i < fleet->case_names.count; i++) {
		const struct fleet_case *c = &fleet->cases[i];

		if (c->event < layout.nr_events && c->counter < layout.nr_counters)
			grid.cell_of_case[i] = c->event * layout.nr_counters + c->counter;
	}
	grid_fill(&grid, page);

	fputs("<section id=\"groups\"><h2>Events by counter</h2>\n"
	      "<p class=\"hint\">A group's hosts have the same CPU model, microcode, kernel and "
	      "module parameters. A cell counts cases over all of them.</p>\n",
	      page->out);
	for (size_t group = 0; group < fleet->nr_groups; group++)
		put_group(page, group, &layout, &grid.cells[group * grid.size]);
	fputs("</section>\n", page->out);
	grid_free(&grid);
}
