// SPDX-License-Identifier: GPL-2.0-only
#include "report/html/markup.h"

#include <stdlib.h>

#include "util/embed.h"
#include "util/escape.h"
#include "util/version.h"

EMBED_TEXT(report_css, "lib/report/html/report.css");
EMBED_TEXT(report_js, "lib/report/html/report.js");

void html_begin(FILE *out, enum verdict verdict, const char *title)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<title>%s: %s</title>\n<style>\n%s</style>\n<header><h1>",
		verdict_name(verdict), title, report_css);
	html_badge(out, verdict_class(verdict), verdict_name(verdict));
	fprintf(out, "%s</h1>\n", title);
}

void html_end(FILE *out)
{
	fprintf(out,
		"</main>\n<dialog><form method=\"dialog\"><h2></h2><button>Close</button></form>"
		"<div></div></dialog>\n<footer>vpmu-check %s</footer>\n"
		"<script>\n%s</script>\n</html>\n",
		suite_version, report_js);
}

void html_element(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	put_markup_text(out, text);
	fputs(close, out);
}

void html_element_owned(FILE *out, const char *open, char *text, const char *close)
{
	html_element(out, open, text, close);
	free(text);
}

void html_badge(FILE *out, const char *class, const char *label)
{
	fprintf(out, "<span class=\"badge %s\">%s</span> ", class, label);
}

const char *verdict_class(enum verdict verdict)
{
	static const char *const classes[] = {
		[VERDICT_PASSED] = "pass",
		[VERDICT_UNTESTED] = "known",
		[VERDICT_INCONCLUSIVE] = "error",
		[VERDICT_FAILED] = "fail",
	};

	return classes[verdict];
}

void html_details(FILE *out, struct details *details)
{
	for (size_t i = 0; i < details->count; i++) {
		fprintf(out, "<dt>%s</dt>", details->lines[i].label);
		html_element(out, "<dd>", details->lines[i].text, "</dd>");
	}
	details_free(details);
}

void html_note(FILE *out, const char *class, const char *label, char *heading, const char *text)
{
	fputs("<li>", out);
	html_badge(out, class, label);
	html_element_owned(out, "<div><b>", heading, "</b>");
	html_element(out, "<p>", text, "</p></div></li>\n");
}
