// SPDX-License-Identifier: GPL-2.0-only
/* A card for each cost, with a line for each kind of host and a dot for each host. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/findings_text.h"
#include "report/html/page.h"
#include "report/html/strip.h"
#include "util/array.h"

/* The hosts that fell on one place. */
struct cost_dot {
	struct host_list hosts;
	int64_t least, greatest;
};

static unsigned int place_of(int64_t value, int64_t greatest)
{
	return value > 0 ? lround((NR_PLACES - 1) * ((double)value / greatest)) : 0;
}

static void put_dot(const struct html_page *page, const struct cost_dot *dot, unsigned int place)
{
	char *hosts = fold_hosts(page->fleet->host_names, dot->hosts.numbers, dot->hosts.count,
				 NAMES_WIDTH / 2);

	strip_dot(page->out, "host", place, dot->hosts.count,
		  xasprintf("%s: %" PRId64 "%s", hosts, dot->least,
			    dot->greatest > dot->least ? TEXT(" to %" PRId64, dot->greatest) : ""));
	free(hosts);
}

static void put_line(const struct html_page *page, const struct cost_row *row, size_t kind,
		     int64_t greatest)
{
	int64_t *values = xcalloc(row->nr_points, sizeof(*values));
	struct cost_dot dots[NR_PLACES] = {};
	struct measurement spread;
	FILE *out = page->out;
	size_t count = 0;

	for (const struct cost_point *p = row->points; p < row->points + row->nr_points; p++) {
		struct cost_dot *dot = &dots[place_of(p->value, greatest)];

		if (p->kind != kind)
			continue;
		dot->least = dot->hosts.count ? MIN(dot->least, p->value) : p->value;
		dot->greatest = dot->hosts.count ? MAX(dot->greatest, p->value) : p->value;
		host_list_add(&dot->hosts, p->host);
		values[count++] = p->value;
	}
	if (count) {
		measurement_summarize(&spread, values, count);
		fputs("<div>", out);
		html_host_kind(out, &page->plots->kinds[kind]);
		strip_open(out);
		fprintf(out, "<rect class=\"bar\" y=\"25%%\" width=\"%u%%\" height=\"50%%\"/>",
			place_of(spread.median, greatest));
		for (unsigned int place = 0; place < NR_PLACES; place++) {
			if (dots[place].hosts.count)
				put_dot(page, &dots[place], place);
			free(dots[place].hosts.numbers);
		}
		strip_close(out);
		fprintf(out, "<span>%" PRId64 "</span></div>", spread.median);
	}
	free(values);
}

/* With one kind of host a card has a single bar, which tells something only beside the others. */
static bool shares_scales(const struct plots *plots)
{
	return plots->kind_keys.count == 1;
}

static int64_t end_of_scale(const struct plots *plots, const struct cost_row *row)
{
	int64_t greatest = 1;

	for (const struct cost_row *r = plots->costs; r < plots->costs + plots->cost_keys.count;
	     r++) {
		if (r != row && (!shares_scales(plots) || strcmp(r->name, row->name) != 0))
			continue;
		for (size_t i = 0; i < r->nr_points; i++)
			greatest = MAX(greatest, r->points[i].value);
	}
	return greatest;
}

static void put_card(const struct html_page *page, const struct cost_row *row)
{
	int64_t greatest = end_of_scale(page->plots, row);

	html_element(page->out, "<figure class=\"card plot\"><figcaption><code>", row->case_name,
		     "</code>");
	html_element(page->out, "<span>", row->unit ?: row->name, "</span></figcaption>");
	for (size_t kind = 0; kind < page->plots->kind_keys.count; kind++)
		put_line(page, row, kind, greatest);
	fputs("</figure>\n", page->out);
}

/* Most counts of exits and of perf events are 0 or 1 everywhere, which is not worth a look. */
static bool is_dull(const struct cost_row *row)
{
	for (size_t i = 0; i < row->nr_points; i++)
		if (row->points[i].value != row->points[0].value || row->points[i].value > 1)
			return false;
	return true;
}

static void put_cards(const struct html_page *page, bool dull)
{
	fputs("<div class=\"cards\">", page->out);
	for (size_t i = 0; i < page->plots->cost_keys.count; i++)
		if (is_dull(&page->plots->costs[i]) == dull)
			put_card(page, &page->plots->costs[i]);
	fputs("</div>\n", page->out);
}

void html_cost_plots(const struct html_page *page)
{
	size_t count = page->plots->cost_keys.count, nr_dull = 0;

	if (!count)
		return;
	fprintf(page->out,
		"<h3>Costs by host and kernel</h3>\n<p class=\"hint\">A bar and its number are the "
		"median of those hosts, and a dot is a host; point at it for its name. %s, from 0."
		"</p>\n<div id=\"costs\">",
		shares_scales(page->plots) ? "Cards of one unit share a scale" :
					     "Each card has a scale of its own");
	put_cards(page, false);
	for (size_t i = 0; i < count; i++)
		nr_dull += is_dull(&page->plots->costs[i]);
	if (nr_dull) {
		fprintf(page->out,
			"<details class=\"more\"><summary>%zu cost%s of 0 or 1, the same on every host"
			"</summary>",
			nr_dull, plural(nr_dull));
		put_cards(page, true);
		fputs("</details>", page->out);
	}
	fputs("</div>\n", page->out);
}
