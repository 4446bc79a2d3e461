// SPDX-License-Identifier: GPL-2.0-only
#include "report/html/page.h"

void html_measurements(const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;

	fputs("<section id=\"measurements\"><h2>Measurements</h2>\n"
	      "<p class=\"hint\">Each range is over all hosts, with the widest bounds that any of "
	      "them had.</p>\n",
	      page->out);
	for (size_t i = 0; i < fleet->case_names.count; i++) {
		struct details details = describe_ranges(&fleet->cases[i].ranges);

		if (!details.count)
			continue;
		html_element(page->out, "<h3>", fleet->case_names.names[i], "</h3><dl>");
		html_details(page->out, &details);
		fputs("</dl>\n", page->out);
	}
	fputs("</section>\n", page->out);
}
