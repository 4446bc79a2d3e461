// SPDX-License-Identifier: GPL-2.0-only
/* Prints a document as an HTML page: the verdict, what is wrong, and then the rest. */
#include "report/html/html.h"

#include "util/embed.h"
#include "util/version.h"

/* The notes of one section after these are collapsed, so that they hide nothing below them. */
#define MAX_NOTES_SHOWN 4

EMBED_TEXT(report_css, "lib/report/html/report.css");
EMBED_TEXT(report_js, "lib/report/html/report.js");

/* @tone chooses the colour, and is one of TONE_* or the status of a case. */
void html_badge(enum rank tone, const char *label)
{
	html("<span class=\"badge %s\">%s</span> ", rank_name(tone), label);
}

void html_verdict(enum verdict verdict)
{
	static const enum rank tones[] = { TONE_GOOD, TONE_WARNING, TONE_ERROR, TONE_BAD };

	html_badge(tones[verdict], verdict_name(verdict));
}

void html_rows(const struct list *rows)
{
	for_each_in_list(struct row, row, rows)
		html("<dt>%s</dt><dd>%s</dd>", row->label, row->text);
}

static void print_notes(const struct section *section)
{
	size_t count = section->rows.count;

	html("<ul class=\"notes\">");
	for (size_t i = 0; i < count; i++) {
		const struct row *row = section->rows.items[i];

		if (i == MAX_NOTES_SHOWN)
			html("</ul><details class=\"more\"><summary>%zu more like these</summary>"
			     "<ul class=\"notes\">",
			     count - i);
		html("<li>");
		html_badge(section->tone, section->label);
		html("<div><b>%s</b><p>%s</p></div></li>\n", format_hosts(&row->hosts, ANY_WIDTH),
		     row->text);
	}
	html(count > MAX_NOTES_SHOWN ? "</ul></details>\n" : "</ul>\n");
}

static void print_table(const struct section *section)
{
	/* A list of cases starts collapsed if they were fixed or changed harmlessly. */
	bool collapsed = section->kind == SECTION_LIST && section->tone <= TONE_GOOD;

	html("<details class=\"changes\"%s><summary>", collapsed ? "" : " open");
	html_badge(section->tone, section->label);
	html("<span class=\"title\">%s</span></summary><ul>\n", section->title);
	for_each_in_list(struct row, row, &section->rows) {
		html("<li><b>%s</b>", row->label ?: row->text);
		if (row->label || row->cases.count)
			html("<code>%s</code>",
			     row->label ? row->text : format_names(&row->cases, ANY_WIDTH));
		html("<span class=\"count\">%s</span></li>\n",
		     on_hosts("", &row->hosts, ANY_WIDTH));
	}
	html("</ul></details>\n");
}

/* Prints either the sections about what is wrong, or the tables of harmless changes. */
static void print_sections(const struct document *doc, bool problems)
{
	for_each_in_list(struct section, section, &doc->sections) {
		bool is_table = section->title && section->label;

		if (section->kind == SECTION_FINDINGS && problems)
			html_failures(doc);
		else if (section->kind == SECTION_NOTES && problems)
			print_notes(section);
		else if (is_table && problems == (section->tone == TONE_BAD))
			print_table(section);
	}
}

void html_print(const struct document *doc, const struct fleet *fleet, const struct plots *plots)
{
	html("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	     "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>%s: %s</title>\n",
	     verdict_name(doc->verdict), doc->title);
	printf("<style>\n%s</style>\n<header><h1>", report_css);
	html_verdict(doc->verdict);
	html("%s</h1>\n<dl><dt>Summary</dt><dd>%s</dd>", doc->title, doc->summary);
	html_rows(&doc->facts);
	html_rows(&doc->conclusions);
	html("</dl>\n");
	if (fleet)
		printf("<nav><a href=\"#findings\">Findings</a> <a href=\"#hosts\">Hosts</a>%s</nav>",
		       plots->nr_hosts ? " <a href=\"#measurements\">Measurements</a>" : "");
	html("</header>\n<main>\n<section id=\"findings\"><h2>%s</h2>\n",
	     doc->verdict == VERDICT_PASSED ? "Nothing fails" : "What is wrong");
	print_sections(doc, true);
	html_other_findings(doc);
	html("</section>\n");
	if (fleet) {
		html_groups(fleet);
	} else {
		/* The style sheet hides this section if it is empty. */
		html("<section><h2>Changes that do not fail the comparison</h2>\n");
		print_sections(doc, false);
		html("</section>\n");
	}
	if (fleet && plots->nr_hosts)
		html_plots(fleet, plots);
	html("</main>\n<dialog><form method=\"dialog\"><h2></h2><button>Close</button></form>"
	     "<div></div></dialog>\n<footer>vpmu-check %s</footer>\n",
	     suite_version);
	printf("<script>\n%s</script>\n</html>\n", report_js);
}
