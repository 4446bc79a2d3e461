// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints each of a document's findings as a line of HTML that opens to show its evidence. A topic
 * is a list of findings that are about one test, or that have one diagnosed cause.
 */
#include "report/html/html.h"

/* With more findings than this a page is slow to open, so each topic then gets only its share. */
#define MAX_FINDINGS	       3000
#define MIN_FINDINGS_PER_TOPIC 5
#define MAX_OPEN_FAILURES      3
/* Where nothing failed, known and blocked cases start open if they take no more lines than this. */
#define MAX_OPEN_LINES 20
/* The bytes of a list of names that fit beside other text on one line. */
#define SHORT_NAMES_WIDTH 40

static void print_finding(const struct document *doc, const struct finding *finding, bool open)
{
	const struct case_result *c = &finding->first;
	struct list rows = evidence_rows(c, &doc->options);

	html("<details class=\"finding\" id=\"f%zu\"%s><summary>", finding->anchor,
	     open ? " open" : "");
	html_badge(finding->rank, finding->label);
	html("<code>%s</code><span class=\"gist\">%s</span>",
	     format_names(&finding->cases, SHORT_NAMES_WIDTH), c->title ?: finding->outcome);
	if (c->blame)
		html("<span class=\"blame\">at fault: %s</span>", c->blame);
	if (finding->hosts.count)
		html("<span class=\"count\">%s</span>",
		     finding->hosts.count == 1 ? format_hosts(&finding->hosts, ANY_WIDTH) :
						 TEXT("%zu hosts", finding->hosts.count));
	html("</summary>");
	if (c->proves && finding->rank != RANK_BLOCKED)
		html("<p>%s</p>", c->proves);
	html("<dl>");
	html_failed_value(c);
	/* A finding with no case name stands for several merged ones, whose values are left out. */
	add_row(&rows, "values", c->name ? NULL : "The text format's --verbose lists them all.");
	add_row(&rows, "hosts", format_hosts(&finding->hosts, ANY_WIDTH));
	add_row(&rows, "cases", format_names(&finding->cases, ANY_WIDTH));
	html_rows(&rows);
	html("</dl></details>\n");
}

/* Prints @topic from number @first on. One line stands for all that are past its share. */
static void print_topic(const struct document *doc, const struct list *topic, size_t first)
{
	size_t share = MIN_FINDINGS_PER_TOPIC + MAX_FINDINGS / doc->topics.count;
	size_t shown = doc->findings.count > MAX_FINDINGS ? MIN(topic->count, share) : topic->count;
	struct finding rest;

	for (size_t i = first; i < shown; i++)
		print_finding(doc, topic->items[i], false);
	if (shown == topic->count)
		return;
	rest = merge_findings(topic, shown);
	print_finding(doc, &rest, false);
	/* Links to any of the rest lead to the line that stands for them. */
	for (size_t i = shown; i < topic->count; i++)
		((struct finding *)topic->items[i])->anchor = rest.anchor;
}

/* One bug can fail in many ways. Only the first shows, so as not to bury the next bug. */
void html_failures(const struct document *doc)
{
	size_t nr_printed = 0;

	for_each_in_list(struct list, topic, &doc->topics) {
		const struct finding *first = topic->items[0];
		struct finding more;

		if (first->verdict >= VERDICT_INCONCLUSIVE)
			print_finding(doc, first, nr_printed++ < MAX_OPEN_FAILURES);
		if (first->verdict < VERDICT_INCONCLUSIVE || topic->count == 1)
			continue;
		more = merge_findings(topic, 1);
		html("<details class=\"more\"><summary>%s<span class=\"gist\">%s</span>"
		     "<span class=\"count\">%s</span></summary>\n",
		     more.outcome, format_names(&more.cases, NAMES_WIDTH),
		     format_hosts(&more.hosts, SHORT_NAMES_WIDTH));
		print_topic(doc, topic, 1);
		html("</details>\n");
	}
	if (doc->next_steps)
		html("<pre class=\"hint\">%s</pre>\n", doc->next_steps);
}

static void print_status_box(const struct document *doc, enum rank rank, const char *label,
			     const char *meaning)
{
	struct list findings = {};
	bool open = rank == RANK_KNOWN || rank == RANK_BLOCKED;
	struct finding sum;

	for_each_in_list(struct finding, finding, &doc->findings) {
		if (finding->verdict >= VERDICT_INCONCLUSIVE)
			open = false;
		else if (finding->rank == rank)
			list_add(&findings, finding);
	}
	if (!findings.count)
		return;
	sum = merge_findings(&findings, 0);
	html("<details class=\"status\"%s><summary>",
	     open && findings.count <= MAX_OPEN_LINES ? " open" : "");
	html_badge(rank, label);
	html("<b>%s</b><span class=\"gist\">%s</span><span class=\"count\">%s</span></summary>\n",
	     counted(sum.cases.count, "case"), meaning, counted(sum.hosts.count, "host"));
	for_each_in_list(struct list, topic, &doc->topics) {
		const struct finding *first = topic->items[0];

		if (first->verdict < VERDICT_INCONCLUSIVE && first->rank == rank)
			print_topic(doc, topic, 0);
	}
	html("</details>\n");
}

void html_other_findings(const struct document *doc)
{
	print_status_box(doc, RANK_KNOWN, "KNOWN", "failed just as a known issue describes");
	print_status_box(doc, RANK_BLOCKED, "BLOCKED",
			 "could not get counters, since the host was using them");
	print_status_box(doc, RANK_PASS_IN_DOUBT, "DOUBT",
			 "passed, but the host disturbed every try, which could hide an error");
	print_status_box(doc, RANK_PASS, "PASS",
			 "passed, and are listed for their trace or for a try that failed");
	print_status_box(doc, RANK_SKIP, "SKIP",
			 "not run, since the host lacks something that they need");
}
