// SPDX-License-Identifier: GPL-2.0-only
/*
 * Merges the cases that did not simply pass into a document's findings, so that one outcome shows
 * once however many counters and hosts had it, and sorts the findings with the worst first.
 */
#include <stdlib.h>
#include <string.h>

#include "report/describe.h"
#include "report/document.h"

/* Separates the parts of a key. */
#define SEP "\x1f"
/* The lines of a digest. On a noisy host, each passing case can be in doubt for its own reason. */
#define MAX_DOUBT_LINES 3
#define MAX_SKIP_LINES	2

/* One outcome of one case, on every host that had it. */
struct arrival {
	struct finding finding;
	const char *outcome_key, *topic_key;
	const char *digest_text; /* set if the finding is in a digest */
};

/* Leaves out c->where, which names the counter and the CPU. The caller frees the key. */
static char *outcome_key(const struct case_result *c)
{
	const char *name = c->trace ? c->name : ""; /* each case shows its own trace */
	const char *label = case_label(c), *reason = c->reason ?: "";

	if (case_passed(c))
		return xasprintf("%s" SEP "%s" SEP "%s", name, c->doubt ?: "",
				 c->nr_discarded && !c->doubt ? c->discarded->reason ?: SEP : "");
	/* Where the reason explains the status, the values do not matter. */
	if (c->status == STATUS_SKIP || c->status == STATUS_BLOCKED || c->status == STATUS_KNOWN ||
	    c->advice)
		return xasprintf("%s" SEP "%s" SEP "%s" SEP "%s", name, label, reason,
				 c->title ?: "");
	return xasprintf("%s" SEP "%s" SEP "%s" SEP "%s" SEP "%s" SEP "%s" SEP "%s", name, label,
			 reason, c->expected ?: "", c->observed ?: "", c->blame ?: "",
			 c->cause ?: "");
}

/* Findings share a topic if they have one diagnosed cause, or else if they are of one test. */
static const char *topic_key(const struct case_result *c)
{
	const char *last_dot = strrchr(c->name, '.');

	/* These come from the state of the host and not from the test, so each label is one topic.
	 */
	if (c->status == STATUS_SKIP || c->status == STATUS_BLOCKED || case_passed(c) ||
	    (c->status == STATUS_ERROR && c->advice))
		return "";
	if (c->cause && c->status == STATUS_FAIL)
		return pool_printf(SEP "%s", c->cause);
	if (c->proves)
		return pool_strdup(c->proves);
	return pool_printf("%.*s", last_dot ? (int)(last_dot - c->name) : -1, c->name);
}

/* Returns the one line that a digest gives to @c, or NULL if @c needs more than that. */
static const char *digest_text(const struct case_result *c, const struct reporter_options *options)
{
	const char *text = c->title && *c->title ? c->title : c->reason;

	if (options->verbose || case_is_failure(c, &options->policy) ||
	    (c->status == STATUS_KNOWN && c->trace) || c->status == STATUS_BLOCKED ||
	    c->status == STATUS_ERROR)
		return NULL;
	text = case_passed(c) ? c->doubt : text ?: "No reason was given.";
	return pool_printf("%s%s%.*s", c->severity ?: "", c->severity ? ": " : "",
			   (int)strcspn(text, "\n"), text);
}

void document_add_case(struct document *doc, const struct run_result *run,
		       const struct case_result *c, const struct report_host *host)
{
	struct arrival *arrival;
	char *key;

	if (case_passed(c) && !c->doubt && !(doc->options.verbose && (c->nr_discarded || c->trace)))
		return;
	/* If the host cannot be tested at all, the report gives the cause once, for the whole run.
	 */
	if (run->untestable && (c->status == STATUS_SKIP || c->status == STATUS_BLOCKED))
		return;
	key = outcome_key(c);
	arrival = list_getf(&doc->arrivals, sizeof(*arrival), "%s" SEP "%s", c->name, key);
	if (!arrival->finding.name) {
		*arrival = (struct arrival){ finding_of_case(c, &doc->options), pool_strdup(key),
					     topic_key(c), digest_text(c, &doc->options) };
		arrival->finding.is_in_digest = arrival->digest_text;
		if (c->severity && !strcmp(c->severity, SEVERITY_LEAK))
			list_add_name(&doc->leaks, c->title ?: c->name);
	}
	if (host)
		list_add(&arrival->finding.hosts, host);
	free(key);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return ASCENDING(b->hosts.count, a->hosts.count)	 ?:
		       ASCENDING(b->cases.count, a->cases.count) ?:
								   strverscmp(a->name, b->name);
}

static int compare_topics(const void *left, const void *right)
{
	const struct topic *a = left, *b = right;
	const struct finding *x = a->findings.items[0], *y = b->findings.items[0];

	return ASCENDING(y->rank, x->rank) ?: ASCENDING(y->hosts.count, x->hosts.count);
}

/* Cases of one topic that had the same outcome on the same hosts become one finding. */
static void form_topics(struct document *doc)
{
	struct list merged = {};

	for_each_in_list(struct arrival, arrival, &doc->arrivals) {
		struct finding *finding = &arrival->finding, **first;
		struct topic *topic =
			list_getf(&doc->topics, sizeof(*topic), "%s %d %s", finding->label,
				  finding->result, arrival->topic_key);

		first = list_get_for_hosts(&merged, sizeof(void *), &finding->hosts,
					   pool_printf("%p %s", topic, arrival->outcome_key));
		if (!*first) {
			*first = finding;
			list_add(&topic->findings, finding);
		}
		list_add(&(*first)->cases, finding->name);
	}
	for_each_in_list(struct topic, topic, &doc->topics)
		list_sort(&topic->findings, compare_findings);
	list_sort(&doc->topics, compare_topics);
	for_each_in_list(struct topic, topic, &doc->topics) {
		for_each_in_list(struct finding, finding, &topic->findings) {
			finding->anchor = doc->findings.count;
			list_add(&doc->findings, finding);
		}
	}
}

static void merge_finding(struct row *sum, const struct finding *finding)
{
	for_each_in_list(char, name, &finding->cases)
		list_add_name(&sum->cases, name);
	merge_hosts(&sum->hosts, &finding->hosts);
}

/* Known issues, passes in doubt and skips need no action, so each reason takes only one line. */
static void add_digest(struct document *doc, enum rank rank, const char *label, size_t max_rows)
{
	struct list rows = {};

	for_each_in_list(struct arrival, arrival, &doc->arrivals)
		if (arrival->digest_text && arrival->finding.rank == rank &&
		    arrival->finding.cases.count)
			merge_finding(add_host_row(&rows, arrival->digest_text, NULL),
				      &arrival->finding);
	document_add_digest(doc, rank, label, rows, max_rows);
}

static int most_cases_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ASCENDING(b->cases.count, a->cases.count) ?: strcmp(a->text, b->text);
}

void document_add_digest(struct document *doc, enum rank tone, const char *label, struct list rows,
			 size_t max_rows)
{
	list_sort(&rows, most_cases_first);
	document_add_section(doc, (struct section){ SECTION_DIGEST, NOT_IN_HTML, tone, label,
						    .rows = rows, .max_rows = max_rows });
}

/* Adds "kvm in 9 failures, cpu in 1 failure" to the conclusions. */
static void add_blame_totals(struct document *doc)
{
	struct list parts = {};

	for (enum blame blame = BLAME_KVM; blame < NR_BLAMES; blame++) {
		size_t count = 0;

		for_each_in_list(struct arrival, arrival, &doc->arrivals)
			if (arrival->finding.result == CI_FAILURE &&
			    !strcmp(arrival->finding.blame ?: "", blame_name(blame)))
				count += arrival->finding.hosts.count ?: 1;
		if (count)
			list_add_text(&parts, "%s in %zu failure%s", blame_name(blame), count,
				      plural(count));
	}
	add_row(&doc->conclusions, "At fault", list_join(&parts, ", "));
}

void document_add_findings(struct document *doc)
{
	form_topics(doc);
	document_add_section(
		doc, (struct section){ .kind = SECTION_FINDINGS, .heading = UNDER_PROBLEMS });
	add_digest(doc, RANK_KNOWN, "KNOWN", 0);
	add_digest(doc, RANK_PASS_IN_DOUBT, "DOUBT", MAX_DOUBT_LINES);
	add_digest(doc, RANK_SKIP, "SKIP", MAX_SKIP_LINES);
	add_blame_totals(doc);
}

struct row merge_findings(const struct list *findings, size_t first)
{
	struct row sum = {};

	for (size_t i = first; i < findings->count; i++)
		merge_finding(&sum, findings->items[i]);
	return sum;
}

const char *document_next_steps(const struct document *doc)
{
	for_each_in_list(struct finding, finding, &doc->findings)
		if (finding->next_steps)
			return finding->next_steps;
	return NULL;
}

const char *describe_leaks(const struct document *doc)
{
	if (!doc->leaks.count)
		return "";
	return pool_printf(". Known bugs let a guest see the host's data: %s",
			   list_join(&doc->leaks, "; "));
}
