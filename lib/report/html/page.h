/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the HTML report. */
#ifndef VPMU_HTML_PAGE_H
#define VPMU_HTML_PAGE_H

#include "output/describe.h"
#include "report/fleet.h"

/* Shows one finding, or stands for the rest of a test's many. Block N has the id "fN". */
struct html_block {
	const struct finding *first;
	size_t count;
};

struct html_page {
	const struct fleet *fleet;
	FILE *out;
	struct html_block *blocks;
	size_t nr_blocks;
};

/* Writes @open as it is, @text as text, and @close as it is. */
void html_element(FILE *out, const char *open, const char *text, const char *close);
/* The same, and frees @text. */
void html_element_owned(FILE *out, const char *open, char *text, const char *close);
void html_badge(FILE *out, const char *class, const char *label);
/* The inside of a <dl>. Frees @details. */
void html_details(FILE *out, struct details *details);

void html_plan_blocks(struct html_page *page);
void html_findings(const struct html_page *page);
void html_measurements(const struct html_page *page);
void html_host_grid(const struct html_page *page);
void html_event_grids(const struct html_page *page);

#endif
