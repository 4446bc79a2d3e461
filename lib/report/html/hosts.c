// SPDX-License-Identifier: GPL-2.0-only
/*
 * A card for each group, with a row of tiles for the hosts that came out alike, and a tile for each
 * area. Tiles wrap where a table's columns would scroll, so no width hides a red one.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/findings_text.h"
#include "report/groups.h"
#include "report/html/events.h"
#include "vpmu/util.h"

#define ROW_NAMES_WIDTH 36
#define MAX_OPEN_GROUPS 6
#define MAX_ROWS_SHOWN	8

/* A group, a row or an area, for sorting. */
struct ranked {
	size_t number;
	int rank;
};

struct card {
	size_t number;
	const struct group *group;
	const struct cell *cells; /* for each cohort, one for each area */
	struct ranked *areas;	  /* by their worst status in any cohort */
};

static int worst_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return b->rank - a->rank ?: (a->number > b->number) - (a->number < b->number);
}

/* Here a pass is the best there is, since it is what gets folded. */
static int interest_of(enum rank status)
{
	return status == RANK_PASS ? RANK_SKIP : status == RANK_SKIP ? RANK_PASS : status;
}

static int rank_cohort(const struct fleet *fleet, const struct cohort *cohort)
{
	return 2 * fleet->hosts[cohort->hosts.numbers[0]].verdict + !!cohort->oddity;
}

static void put_row_heading(const struct html_page *page, const struct cohort *cohort)
{
	const struct host_list *hosts = &cohort->hosts;
	const struct fleet_host *host = &page->fleet->hosts[hosts->numbers[0]];
	char *const *names = page->fleet->host_names;
	FILE *out = page->out;

	html_element_owned(out, "<div title=\"",
			   fold_hosts(names, hosts->numbers, hosts->count, 4 * NAMES_WIDTH), "\">");
	html_element_owned(out, "<span class=\"name\">",
			   fold_hosts(names, hosts->numbers, hosts->count, ROW_NAMES_WIDTH),
			   "</span> ");
	if (hosts->count > 1)
		fprintf(out, "<small>%zu hosts</small> ", hosts->count);
	if (cohort->oddity)
		html_badge(out, "odd", "ODD");
	if (!host->complete)
		html_badge(out, "error", remark_label(REMARK_INCOMPLETE));
	if (host->untestable)
		html_badge(out, "known", remark_label(REMARK_UNTESTABLE));
	fputs("</div>", out);
}

/* The areas that are green in all of the group share the last tile. */
static void put_tiles(const struct html_page *page, const struct card *card, size_t cohort)
{
	const struct name_set *areas = &page->fleet->areas;
	const struct cell *cells = &card->cells[cohort * areas->count];
	size_t nr_green = 0, last_green = 0;
	struct cell green = {};

	fputs("<ul class=\"tiles\">", page->out);
	for (const struct ranked *area = card->areas; area < card->areas + areas->count; area++) {
		if (area->rank > interest_of(RANK_PASS)) {
			put_cell(page->out, "li", areas->names[area->number], &cells[area->number]);
		} else if (area->rank == interest_of(RANK_PASS)) {
			cell_add_marks(&green, &cells[area->number]);
			last_green = area->number;
			nr_green++;
		}
	}
	if (nr_green)
		put_cell(page->out, "li",
			 nr_green > 1 ? TEXT("%zu areas", nr_green) : areas->names[last_green],
			 &green);
	fputs("</ul>", page->out);
}

/* data-hosts serves the search box. */
static void put_row(const struct html_page *page, const struct card *card, size_t number)
{
	const struct cohort *cohort = &card->group->cohorts[number];

	fputs("<div class=\"row\" data-hosts=\"", page->out);
	for (size_t i = 0; i < cohort->hosts.count; i++)
		html_element(page->out, i ? " " : "",
			     page->fleet->host_names[cohort->hosts.numbers[i]], "");
	fputs("\">", page->out);
	put_row_heading(page, cohort);
	put_tiles(page, card, number);
	fputs("</div>\n", page->out);
}

static void put_rows(const struct html_page *page, const struct card *card)
{
	size_t count = card->group->nr_cohorts;
	struct ranked *rows = xcalloc(count, sizeof(*rows));

	for (size_t i = 0; i < count; i++)
		rows[i] = (struct ranked){ i, rank_cohort(page->fleet, &card->group->cohorts[i]) };
	qsort(rows, count, sizeof(*rows), worst_first);
	for (size_t i = 0; i < count; i++) {
		if (i == MAX_ROWS_SHOWN)
			fprintf(page->out,
				"<details class=\"more\"><summary>%zu more row%s</summary>",
				count - i, plural(count - i));
		put_row(page, card, rows[i].number);
	}
	fputs(count > MAX_ROWS_SHOWN ? "</details>\n" : "", page->out);
	free(rows);
}

static void put_facts(const struct html_page *page, const struct card *card)
{
	const struct fleet *fleet = page->fleet;
	const struct group *group = card->group;
	struct details details = describe_group(fleet, group);

	details_add(
		&details, "hosts",
		fold_hosts(fleet->host_names, group->hosts.numbers, group->hosts.count, FOLD_ALL));
	if (group->nr_split_cases)
		details_add(&details, "split", describe_split(group));
	fputs("<details class=\"more\"><summary>CPU, kernel and settings</summary><dl>", page->out);
	html_details(page->out, &details);
	fputs("</dl></details>\n", page->out);
}

static enum verdict group_verdict(const struct fleet *fleet, const struct group *group)
{
	enum verdict worst = VERDICT_PASSED;

	for (size_t i = 0; i < group->hosts.count; i++)
		worst = MAX(worst, fleet->hosts[group->hosts.numbers[i]].verdict);
	return worst;
}

static void put_card(const struct html_page *page, const struct card *card,
		     const struct event_grids *events, bool open)
{
	enum verdict verdict = group_verdict(page->fleet, card->group);
	const struct host_list *hosts = &card->group->hosts;
	FILE *out = page->out;

	fprintf(out, "<details class=\"group\"%s><summary>", open ? " open" : "");
	html_badge(out, verdict_class(verdict), verdict_name(verdict));
	fprintf(out, "<b>Group %zu</b>", card->number + 1);
	html_element(out, "<span class=\"title\">", card->group->title, "</span>");
	html_element_owned(out, "<span class=\"count\">",
			   fold_hosts(page->fleet->host_names, hosts->numbers, hosts->count,
				      ROW_NAMES_WIDTH / 2),
			   ": ");
	html_element_owned(out, "", describe_host_verdicts(page->fleet, hosts),
			   "</span></summary>\n");
	put_rows(page, card);
	put_event_grid(page, events, card->number);
	put_facts(page, card);
	fputs("</details>\n", out);
}

/* A layer for each cohort, in the order of the groups. */
static struct grid fill_area_grid(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	const struct group *end = fleet->groups + fleet->nr_groups;
	size_t nr_layers = 0, layer = 0;
	struct grid grid;

	for (const struct group *g = fleet->groups; g < end; g++)
		nr_layers += g->nr_cohorts;
	grid = grid_create(fleet, nr_layers, fleet->areas.count);
	for (const struct group *g = fleet->groups; g < end; g++)
		for (size_t cohort = 0; cohort < g->nr_cohorts; cohort++, layer++)
			for (size_t i = 0; i < g->cohorts[cohort].hosts.count; i++)
				grid.layer_of_host[g->cohorts[cohort].hosts.numbers[i]] = layer;
	for (size_t i = 0; i < fleet->case_names.count; i++)
		grid.cell_of_case[i] = fleet->cases[i].area;
	grid_fill(&grid, page);
	return grid;
}

/* An area that only some of the group ran is not green, or the others would seem to have passed. */
static int rank_area(const struct card *card, size_t area, size_t nr_areas)
{
	bool is_lacked = false;
	int rank = 0;

	for (size_t i = 0; i < card->group->nr_cohorts; i++) {
		enum rank status = cell_rank(&card->cells[i * nr_areas + area]);

		rank = MAX(rank, interest_of(status));
		is_lacked |= status == RANK_ABSENT;
	}
	return rank && is_lacked ? MAX(rank, interest_of(RANK_SKIP)) : rank;
}

static struct card plan_card(const struct fleet *fleet, size_t number, const struct cell *cells)
{
	size_t nr_areas = fleet->areas.count;
	struct card card = { number, &fleet->groups[number], cells,
			     xcalloc(nr_areas, sizeof(*card.areas)) };

	for (size_t area = 0; area < nr_areas; area++)
		card.areas[area] = (struct ranked){ area, rank_area(&card, area, nr_areas) };
	qsort(card.areas, nr_areas, sizeof(*card.areas), worst_first);
	return card;
}

/* While some group did not pass, those that did are folded. Else only the green ones are. */
static bool is_worth_opening(const struct fleet *fleet, const struct card *card)
{
	if (group_verdict(fleet, card->group) != VERDICT_PASSED)
		return true;
	return fleet_verdict(fleet) == VERDICT_PASSED && fleet->areas.count &&
	       card->areas[0].rank > interest_of(RANK_PASS);
}

static void put_cards(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	struct card *cards = xcalloc(fleet->nr_groups, sizeof(*cards));
	struct ranked *order = xcalloc(fleet->nr_groups, sizeof(*order));
	struct event_grids events = event_grids_create(page);
	struct grid areas = fill_area_grid(page);

	for (size_t i = 0, layer = 0; i < fleet->nr_groups;
	     layer += fleet->groups[i++].nr_cohorts) {
		cards[i] = plan_card(fleet, i, &areas.cells[layer * areas.size]);
		order[i] = (struct ranked){ i, 2 * group_verdict(fleet, cards[i].group) +
						       is_worth_opening(fleet, &cards[i]) };
	}
	qsort(order, fleet->nr_groups, sizeof(*order), worst_first);
	for (size_t i = 0; i < fleet->nr_groups; i++) {
		const struct card *card = &cards[order[i].number];

		put_card(page, card, &events, i < MAX_OPEN_GROUPS && is_worth_opening(fleet, card));
		free(card->areas);
	}
	grid_free(&areas);
	grid_free(&events.grid);
	free(order);
	free(cards);
}

void html_groups(const struct html_page *page)
{
	fputs("<section id=\"hosts\"><h2>Hosts</h2>\n"
	      "<input type=\"search\" placeholder=\"Find a host\" aria-label=\"Find a host\" hidden>"
	      "<p class=\"hint\">A group has one CPU model, microcode, kernel and set of module "
	      "parameters. A tile counts an area's cases with the worst status; click an underlined "
	      "one for the details.</p>\n",
	      page->out);
	put_cards(page);
	fputs("<p class=\"hint\" id=\"no-match\" hidden>No host that gave a result has that name.</p>"
	      "</section>\n",
	      page->out);
}
