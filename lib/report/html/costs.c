// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plots costs, which measure KVM's overhead. Each cost gets a card, with a line for each platform
 * (a CPU model and kernel) and a dot for each host. A position is a percentage of a line's width.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/compare/change.h"
#include "report/html/html.h"

/* Far above what the suite has. It keeps a damaged result from asking for an endless page. */
#define MAX_COSTS 200

struct cost_plot {
	const char *case_name, *name, *unit;
	struct cost_point {
		const struct fleet_host *host;
		const struct platform *platform;
		int64_t value;
	} * points;
	size_t nr_points;
	int64_t greatest;
	bool varies;
};

void plot_cost(struct plots *plots, const struct fleet_host *host, const struct platform *platform,
	       const char *case_name, const struct measurement *m)
{
	const char *key = pool_printf("%s %s %s", case_name, m->name, m->unit ?: "");
	int64_t value = cost_median(m);
	struct cost_plot *plot = plots->costs.count < MAX_COSTS ?
					 list_get(&plots->costs, sizeof(*plot), key) :
					 list_find(&plots->costs, key);

	plots->nr_left_out += !plot;
	if (!plot)
		return;
	if (!plot->name)
		*plot = (struct cost_plot){ pool_strdup(case_name), pool_strdup(m->name),
					    .unit = pool_strdup(m->unit) };
	pool_append(plot->points, plot->nr_points, (struct cost_point){ host, platform, value });
	plot->greatest = MAX(plot->greatest, value);
	plot->varies |= value != plot->points[0].value;
}

static size_t position_of(int64_t value, int64_t scale)
{
	return value > 0 ? lround((NR_POSITIONS - 1) * ((double)value / scale)) : 0;
}

static void print_line(const struct cost_plot *plot, const struct platform *platform, int64_t scale)
{
	int64_t *values = pool_alloc(plot->nr_points, sizeof(*values));
	struct dot {
		struct list hosts;
		int64_t least, greatest;
	} dots[NR_POSITIONS] = {};
	struct measurement spread;
	size_t count = 0;

	for_each_item(p, plot->points, plot->nr_points) {
		struct dot *dot = &dots[position_of(p->value, scale)];

		if (p->platform != platform)
			continue;
		dot->least = dot->hosts.count ? MIN(dot->least, p->value) : p->value;
		dot->greatest = dot->hosts.count ? MAX(dot->greatest, p->value) : p->value;
		list_add(&dot->hosts, p->host);
		values[count++] = p->value;
	}
	if (!count)
		return;
	measurement_summarize(&spread, values, count);
	html("<div>");
	html_platform(platform);
	html("<svg class=\"strip\"><rect class=\"bar\" y=\"25%%\" width=\"%zu%%\" height=\"50%%\"/>",
	     position_of(spread.median, scale));
	for_each_item(dot, dots, NR_POSITIONS) {
		const char *range =
			dot->greatest > dot->least ? TEXT(" to %ld", dot->greatest) : "";

		if (dot->hosts.count)
			html_dot("host", dot - dots, dot->hosts.count,
				 pool_printf("%s: %ld%s",
					     format_hosts(&dot->hosts, NAMES_WIDTH / 2), dot->least,
					     range));
	}
	html("</svg><span>%ld</span></div>", spread.median);
}

/* Most counts of exits and of perf events are 0 or 1 everywhere, which is not worth a look. */
static bool is_dull(const struct cost_plot *plot)
{
	return !plot->varies && plot->greatest <= 1;
}

static void print_cards(const struct plots *plots, bool dull)
{
	html("<div class=\"cards\">");
	for_each_in_list(struct cost_plot, plot, &plots->costs) {
		int64_t scale = MAX(plot->greatest, 1);
		size_t mark = pool_mark();

		if (is_dull(plot) != dull)
			continue;
		/* With one platform a card has one bar, so cards share a scale to be compared. */
		for_each_in_list(struct cost_plot, other, &plots->costs)
			if (plots->platforms.count == 1 && !strcmp(other->name, plot->name))
				scale = MAX(scale, other->greatest);
		html("<figure class=\"card plot\"><figcaption><code>%s</code><span>%s</span></figcaption>",
		     plot->case_name, plot->unit ?: plot->name);
		for_each_in_list(struct platform, platform, &plots->platforms)
			print_line(plot, platform, scale);
		html("</figure>\n");
		pool_release(mark);
	}
	html("</div>\n");
}

void html_costs(const struct plots *plots)
{
	size_t nr_dull = 0;

	if (!plots->costs.count)
		return;
	html("<h3>Costs by host and kernel</h3>\n<p class=\"hint\">A bar and its number are the "
	     "median of those hosts, and a dot is a host; point at it for its name. %s, from 0."
	     "</p>\n<div id=\"costs\">",
	     plots->platforms.count == 1 ? "Cards of one unit share a scale" :
					   "Each card has a scale of its own");
	print_cards(plots, false);
	for_each_in_list(struct cost_plot, plot, &plots->costs)
		nr_dull += is_dull(plot);
	if (nr_dull) {
		html("<details class=\"more\"><summary>%s of 0 or 1, the same on every host</summary>",
		     counted(nr_dull, "cost"));
		print_cards(plots, true);
		html("</details>");
	}
	html("</div>\n");
}
