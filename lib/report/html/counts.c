// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plots values against their bounds, in SVG strips one line high. A position is a percentage of a
 * strip's width. Every value's own bounds are stretched over the same band in the strip's middle.
 */
#include <math.h>
#include <string.h>

#include "report/compare/change.h"
#include "report/html/html.h"

/* Far above what the suite has. It keeps a damaged result from asking for an endless page. */
#define MAX_CHECKS 200
/* The positions of the band's ends. */
#define BAND_START 20
#define BAND_END   80
/* A value that is 1 outside its bounds is this far from the band; each tenfold is farther. */
#define GAP_OF_ONE     4
#define GAP_PER_DECADE 2
#define MAX_DECADES    7

/* The values that fell on one position, and the one whose case has the worst status (rank). */
struct dot {
	size_t count;
	enum rank rank;
	const struct report_host *host;
	const char *case_name, *value;
};

/* All the values that one check, such as count.branches, compared with bounds. */
struct check_plot {
	const char *name;
	struct dot dots[NR_POSITIONS];
	size_t count, nr_outside;
	enum rank worst;
	bool has_range; /* for some value, the lower and the upper bound differed */
};

static size_t gap_for(double distance)
{
	return GAP_OF_ONE + lround(GAP_PER_DECADE * fmin(log10(fmax(distance, 1)), MAX_DECADES));
}

static size_t position_of(const struct measurement *m, int64_t exact_value)
{
	double value = exact_value, min = m->min, max = m->max, share = 0.5;

	if (exact_value < m->min)
		return BAND_START - gap_for(min - value);
	if (exact_value > m->max)
		return BAND_END + gap_for(value - max);
	/* A value with only one bound stays in the half of the band that is next to that bound. */
	if (m->max == INT64_MAX)
		share = (value - min) / (value - min + fmax(fabs(min), 1)) / 2;
	else if (m->min == INT64_MIN)
		share = 1 - (max - value) / (max - value + fmax(fabs(max), 1)) / 2;
	else if (min < max)
		share = (value - min) / (max - min);
	return BAND_START + lround(share * (BAND_END - BAND_START));
}

static void add_value(struct check_plot *plot, const struct fleet_host *host,
		      const struct case_result *c, const struct measurement *m)
{
	bool outside = m->value < m->min || m->value > m->max;
	/* A value outside its bounds is never green, even if its case passed in the end. */
	enum rank rank = outside ? MAX(case_rank(c), RANK_PASS_IN_DOUBT) : RANK_PASS;
	struct dot *dot = &plot->dots[position_of(m, m->value)];

	dot->count++;
	plot->count++;
	plot->nr_outside += outside;
	plot->has_range |= m->min != m->max;
	plot->worst = MAX(plot->worst, rank);
	if (rank > dot->rank)
		*dot = (struct dot){ dot->count, rank, &host->base, pool_strdup(c->name),
				     pool_printf("%ld%s", m->value, describe_unit_and_bounds(m)) };
}

/* The measurement "count.branches#2[3]" belongs to the check "count.branches". */
#define CHECK_OF(name) TEXT("%.*s", (int)strcspn(name, "#["), name)

void plot_counts_of_case(struct plots *plots, const struct fleet_host *host,
			 const struct case_result *c)
{
	struct check_plot *plot;
	struct measurement missed;

	for_each_item(m, c->measurements, c->nr_measurements) {
		const char *check = CHECK_OF(m->name);

		if (m->min == INT64_MIN && m->max == INT64_MAX)
			continue;
		if (plots->checks.count == MAX_CHECKS && !list_find(&plots->checks, check)) {
			plots->nr_left_out++;
			continue;
		}
		plot = list_get(&plots->checks, sizeof(*plot), check);
		plot->name = plot->name ?: pool_strdup(check);
		add_value(plot, host, c, m);
	}
	/* A result that was loaded without its measurements still has the value that failed. */
	plot = c->check ? list_find(&plots->checks, CHECK_OF(c->check)) : NULL;
	if (plot && !c->nr_measurements && case_missed_bounds(c, &missed))
		add_value(plot, host, c, &missed);
}

static void open_strip(void)
{
	printf("<svg class=\"strip\"><rect class=\"band\" x=\"%d%%\" width=\"%d%%\" height=\"100%%\"/>",
	       BAND_START, BAND_END - BAND_START);
}

static void print_check(const struct check_plot *plot)
{
	html("<div><code>%s</code>", plot->name);
	open_strip();
	for_each_item(dot, plot->dots, NR_POSITIONS) {
		const char *more =
			dot->count > 1 ? TEXT(", and %zu more here", dot->count - 1) : "";

		if (dot->count)
			html_dot(rank_name(dot->rank), dot - plot->dots, dot->count,
				 pool_printf("%s on %s: %s%s", dot->case_name, dot->host->name,
					     dot->value, more));
	}
	if (plot->nr_outside)
		html("</svg><span><b>%zu of %zu outside</b></span></div>\n", plot->nr_outside,
		     plot->count);
	else
		html("</svg><span>%zu %s</span></div>\n", plot->count,
		     plot->has_range ? "within" : "exact");
}

static bool is_all_exact(const struct check_plot *plot)
{
	return !plot->nr_outside && !plot->has_range;
}

static int worst_first(const void *left, const void *right)
{
	const struct check_plot *a = left, *b = right;

	if (is_all_exact(a) != is_all_exact(b))
		return is_all_exact(a) - is_all_exact(b);
	return ASCENDING(b->worst, a->worst) ?: strcmp(a->name, b->name);
}

void html_counts(struct list checks)
{
	bool collapsed = false;

	if (!checks.count)
		return;
	list_sort(&checks, worst_first);
	html("<h3>Counts against their bounds</h3>\n"
	     "<p class=\"hint\">Each count's own bounds are stretched over the band; an exact one is in "
	     "the middle. Outside it the scale is logarithmic. Red is a failure; amber is a known "
	     "issue, or a case that the host starved of counters or disturbed. A larger dot stands "
	     "for more counts; point at it for one of them.</p>\n"
	     "<div class=\"card plot\" id=\"counts\"><div><span>check</span><span class=\"axis\">"
	     "<i>too few</i><i>least allowed</i><i>most allowed</i><i>too many</i></span>"
	     "<span>counts</span></div>\n");
	for (size_t i = 0; i < checks.count; i++) {
		if (!collapsed && is_all_exact(checks.items[i]))
			html("<details class=\"more\"><summary>%s whose counts were all exact</summary>\n",
			     counted(checks.count - i, "check"));
		collapsed = is_all_exact(checks.items[i]);
		print_check(checks.items[i]);
	}
	html(collapsed ? "</details></div>\n" : "</div>\n");
}

static void print_range(const struct measurement_range *range)
{
	const struct measurement *m = &range->widest;
	const int64_t ends[] = { m->least, m->greatest };

	html("<div><code>%s</code>", describe_range(range));
	if (m->min != INT64_MIN || m->max != INT64_MAX) {
		open_strip();
		for (int i = 0; i < (m->least == m->greatest ? 1 : 2); i++)
			html_dot(ends[i] < m->min || ends[i] > m->max ? "fail" : "pass",
				 position_of(m, ends[i]), 1, NULL);
		html("</svg>");
	}
	html("</div>");
}

void html_ranges(const struct fleet *fleet)
{
	html("<h3>Case by case</h3>\n<details id=\"cases\"><summary>Each measurement's range over "
	     "all hosts, with the widest bounds that any of them had</summary>\n");
	for_each_in_list(struct fleet_case, c, &fleet->cases) {
		if (!c->ranges.count && !c->tolerances.count)
			continue;
		html("<section class=\"plot\"><h4>%s</h4>", c->name);
		for_each_in_list(struct measurement_range, range, &c->ranges)
			print_range(range);
		if (c->tolerances.count)
			html("<pre class=\"hint\">tolerance for %s</pre>", describe_tolerances(c));
		html("</section>\n");
	}
	html("</details>\n");
}

/* Writes @bound into the band, @dx pixels to the right of @position. */
static void print_bound(size_t position, long dx, const char *anchor, int64_t bound)
{
	if (bound != INT64_MIN && bound != INT64_MAX)
		html("<text x=\"%zu%%\" dx=\"%ld\" y=\"50%%\" text-anchor=\"%s\">%ld</text>",
		     position, dx, anchor, bound);
}

void html_failed_value(const struct case_result *c)
{
	struct measurement missed, *m = &missed;

	if (!case_is_wrong(c) || !case_missed_bounds(c, m))
		return;
	html("<dt>bounds</dt><dd><div class=\"miss\">");
	open_strip();
	if (m->min == m->max) {
		print_bound((BAND_START + BAND_END) / 2, 0, "middle", m->min);
	} else {
		print_bound(BAND_START, 7, "start", m->min);
		print_bound(BAND_END, -7, "end", m->max);
	}
	/* The dot is as large as one for ten values, so that it stands out. */
	html_dot(rank_name(case_rank(c)), position_of(m, m->value), 10, NULL);
	html("</svg><span>%ld is too %s</span></div></dd>", m->value,
	     m->value < m->min ? "low" : "high");
}
