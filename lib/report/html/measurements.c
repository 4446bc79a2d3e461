// SPDX-License-Identifier: GPL-2.0-only
/* Counts against their bounds: all of them by check, and under --verbose each by itself. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/evidence.h"
#include "report/html/page.h"
#include "report/html/strip.h"
#include "util/buffer.h"
#include "vpmu/util.h"

static char *describe_dot(const struct fleet *fleet, const struct count_dot *dot)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	fprintf(out, "%s on %s: %" PRId64, dot->case_name, fleet->host_names[dot->host],
		dot->example.value);
	put_unit_and_bounds(out, &dot->example);
	if (dot->count > 1)
		fprintf(out, ", and %zu more here", dot->count - 1);
	return buffer_close(&buffer);
}

static void put_row(const struct html_page *page, size_t number)
{
	const struct count_row *row = &page->plots->counts[number];
	FILE *out = page->out;

	html_element(out, "<div><code>", page->plots->checks.names[number], "</code>");
	strip_open_with_bounds(out);
	for (unsigned int place = 0; place < NR_PLACES; place++) {
		const struct count_dot *dot = &row->dots[place];

		if (dot->count)
			strip_dot(out, rank_name(dot->rank), place, dot->count,
				  describe_dot(page->fleet, dot));
	}
	strip_close(out);
	if (row->nr_outside)
		fprintf(out, "<span><b>%zu of %zu outside</b></span></div>\n", row->nr_outside,
			row->count);
	else
		fprintf(out, "<span>%zu %s</span></div>\n", row->count,
			row->has_range ? "within" : "exact");
}

static bool is_all_exact(const struct count_row *row)
{
	return !row->nr_outside && !row->has_range;
}

static int worst_first(const void *left, const void *right, void *context)
{
	const struct plots *plots = context;
	size_t a = *(const size_t *)left, b = *(const size_t *)right;

	return is_all_exact(&plots->counts[a]) - is_all_exact(&plots->counts[b]) ?:
		       (int)plots->counts[b].worst - (int)plots->counts[a].worst ?:
		       strcmp(plots->checks.names[a], plots->checks.names[b]);
}

void html_count_plot(const struct html_page *page)
{
	size_t count = page->plots->checks.count, *order, i;
	FILE *out = page->out;

	if (!count)
		return;
	order = xcalloc(count, sizeof(*order));
	for (i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), worst_first, (void *)page->plots);
	fputs("<h3>Counts against their bounds</h3>\n"
	      "<p class=\"hint\">Each count's own bounds are stretched over the band; an exact one is in "
	      "the middle. Outside it the scale is logarithmic, red is a failure, and amber is known, "
	      "blocked or in doubt. A larger dot stands for more counts; point at it for one of them.</p>\n"
	      "<div class=\"card plot\" id=\"counts\"><div><span>check</span><span class=\"axis\">"
	      "<i>too few</i><i>least allowed</i><i>most allowed</i><i>too many</i></span>"
	      "<span>counts</span></div>\n",
	      out);
	for (i = 0; i < count && !is_all_exact(&page->plots->counts[order[i]]); i++)
		put_row(page, order[i]);
	if (i < count) {
		fprintf(out,
			"<details class=\"more\"><summary>%zu check%s whose counts were all exact"
			"</summary>\n",
			count - i, plural(count - i));
		for (; i < count; i++)
			put_row(page, order[i]);
		fputs("</details>", out);
	}
	fputs("</div>\n", out);
	free(order);
}

static void put_extreme(FILE *out, struct measurement m, int64_t value)
{
	m.value = value;
	strip_dot(out, value < m.min || value > m.max ? "fail" : "pass", place_against_bounds(&m),
		  1, NULL);
}

static void put_measurement(FILE *out, const struct case_ranges *ranges, size_t number)
{
	const struct measurement *m = &ranges->widest.measurements[number];
	struct buffer buffer;

	put_range(buffer_open(&buffer), ranges, number);
	html_element_owned(out, "<div><code>", buffer_close(&buffer), "</code>");
	if (m->min != INT64_MIN || m->max != INT64_MAX) {
		strip_open_with_bounds(out);
		put_extreme(out, *m, m->least);
		if (m->greatest != m->least)
			put_extreme(out, *m, m->greatest);
		strip_close(out);
	}
	fputs("</div>", out);
}

void html_measurements(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;
	FILE *out = page->out;

	fputs("<h3>Case by case</h3>\n<details id=\"cases\"><summary>Each measurement's range over "
	      "all hosts, with the widest bounds that any of them had</summary>\n",
	      out);
	for (size_t i = 0; i < fleet->case_names.count; i++) {
		const struct case_ranges *ranges = &fleet->cases[i].ranges;

		if (!ranges->widest.nr_measurements && !ranges->widest.nr_allowances)
			continue;
		html_element(out, "<section class=\"plot\"><h4>", fleet->case_names.names[i],
			     "</h4>");
		for (size_t j = 0; j < ranges->widest.nr_measurements; j++)
			put_measurement(out, ranges, j);
		if (ranges->widest.nr_allowances)
			html_element_owned(out, "<pre class=\"hint\">allowed for ",
					   describe_allowances(&ranges->widest), "</pre>");
		fputs("</section>\n", out);
	}
	fputs("</details>\n", out);
}
