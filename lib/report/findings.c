// SPDX-License-Identifier: GPL-2.0-only
#include "report/findings.h"

#include <stdlib.h>
#include <string.h>

#include "report/describe.h"
#include "util/array.h"
#include "util/buffer.h"

/* Joins the parts of a key. */
#define SEP "\x1f"

bool case_is_finding(const struct case_result *c, bool verbose)
{
	return !case_passed(c) || c->doubt || (verbose && (c->nr_discarded || c->trace));
}

bool is_ruled_out(const struct run_result *run, const struct case_result *c)
{
	return run->untestable && (c->status == STATUS_SKIP || c->status == STATUS_BLOCKED);
}

const char *finding_label(const struct case_result *c)
{
	if (case_passed(c) && (c->doubt || c->nr_discarded))
		return c->doubt ? "DOUBT" : "RETRY";
	return case_label(c);
}

static char *test_key(const struct case_result *c)
{
	const char *last_dot = strrchr(c->name, '.');

	if (c->status == STATUS_SKIP || c->status == STATUS_BLOCKED || case_passed(c) ||
	    (c->status == STATUS_ERROR && c->advice))
		return xstrdup(finding_label(c));
	if (c->cause && c->status == STATUS_FAIL)
		return xasprintf("%s" SEP SEP "%s", case_label(c), c->cause);
	if (c->proves)
		return xasprintf("%s" SEP "%s", case_label(c), c->proves);
	return xasprintf("%s" SEP "%.*s", case_label(c), last_dot ? (int)(last_dot - c->name) : -1,
			 c->name);
}

/* Leaves out ->where, which names the counter and the CPU. A traced case stands alone. */
static char *outcome_key(const struct case_result *c)
{
	bool explained = c->status == STATUS_SKIP || c->status == STATUS_BLOCKED ||
			 c->status == STATUS_KNOWN || c->advice;
	char *outcome, *key;

	if (case_passed(c))
		outcome = describe_outcome(c);
	else if (explained)
		outcome = xstrdup(c->title ?: "");
	else
		outcome = xasprintf("%s" SEP "%s" SEP "%s" SEP "%s", c->expected ?: "",
				    c->observed ?: "", c->blame ?: "", c->cause ?: "");
	key = xasprintf("%s" SEP "%s" SEP "%s" SEP "%s", finding_label(c), c->reason ?: "", outcome,
			c->trace ? c->name : "");
	free(outcome);
	return key;
}

static void add_case_name(struct finding *finding, char *name)
{
	finding->cases = grow_array(finding->cases, finding->nr_cases, sizeof(*finding->cases));
	finding->cases[finding->nr_cases++] = name;
}

void findings_add(struct findings *findings, const struct case_result *c, size_t host)
{
	char *outcome = outcome_key(c), *key = xasprintf("%s" SEP "%s", c->name, outcome);
	size_t number = name_set_add(&findings->keys, key);
	struct finding *finding;

	free(outcome);
	free(key);
	if (number == findings->count) {
		findings->items = grow_array(findings->items, findings->count++, sizeof(*finding));
		findings->items[number] = (struct finding){ .example = case_result_copy(c) };
		add_case_name(&findings->items[number], xstrdup(c->name));
	}
	finding = &findings->items[number];
	finding->hosts = grow_array(finding->hosts, finding->nr_hosts, sizeof(*finding->hosts));
	finding->hosts[finding->nr_hosts++] = host;
}

static void finding_free(struct finding *finding)
{
	case_result_free(&finding->example);
	for (size_t i = 0; i < finding->nr_cases; i++)
		free(finding->cases[i]);
	free(finding->cases);
	free(finding->hosts);
}

static char *sibling_key(const struct finding *finding)
{
	char *outcome = outcome_key(&finding->example);
	struct buffer buffer;

	fprintf(buffer_open(&buffer), "%zu" SEP "%s" SEP, finding->test, outcome);
	for (size_t i = 0; i < finding->nr_hosts; i++)
		fprintf(buffer.file, "%zx ", finding->hosts[i]);
	free(outcome);
	return buffer_close(&buffer);
}

/* @context has, for each test, the most hosts that one of its findings struck. */
static int compare_findings(const void *left, const void *right, void *context)
{
	const size_t *reach = context;
	const struct finding *a = left, *b = right;

	if (case_rank(&a->example) != case_rank(&b->example))
		return (int)case_rank(&b->example) - (int)case_rank(&a->example);
	if (reach[a->test] != reach[b->test])
		return reach[a->test] > reach[b->test] ? -1 : 1;
	if (a->test != b->test)
		return a->test < b->test ? -1 : 1;
	if (a->nr_hosts != b->nr_hosts)
		return a->nr_hosts > b->nr_hosts ? -1 : 1;
	if (a->nr_cases != b->nr_cases)
		return a->nr_cases > b->nr_cases ? -1 : 1;
	return strverscmp(a->example.name, b->example.name) ?:
		       (a->hosts[0] > b->hosts[0]) - (a->hosts[0] < b->hosts[0]);
}

static void sort_findings(struct findings *findings, size_t nr_tests)
{
	size_t *reach = xcalloc(nr_tests, sizeof(*reach));

	for (const struct finding *f = findings->items; f < findings->items + findings->count; f++)
		if (f->nr_hosts > reach[f->test])
			reach[f->test] = f->nr_hosts;
	qsort_r(findings->items, findings->count, sizeof(*findings->items), compare_findings,
		reach);
	free(reach);
}

void findings_fold(struct findings *findings)
{
	struct name_set tests = {}, siblings = {};
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++) {
		struct finding finding = findings->items[i];
		size_t first;

		finding.test = name_set_take(&tests, test_key(&finding.example));
		first = name_set_take(&siblings, sibling_key(&finding));
		if (first == kept) {
			findings->items[kept++] = finding;
			continue;
		}
		add_case_name(&findings->items[first], xstrdup(finding.example.name));
		finding_free(&finding);
	}
	findings->count = kept;
	if (kept)
		sort_findings(findings, tests.count);
	name_set_free(&tests);
	name_set_free(&siblings);
	name_set_free(&findings->keys);
}

size_t findings_of_test(const struct findings *findings, size_t first)
{
	size_t end = first + 1;

	while (end < findings->count && findings->items[end].test == findings->items[first].test)
		end++;
	return end - first;
}

void findings_gather(const struct finding *findings, size_t count, char *const *host_names,
		     struct name_set *cases, struct name_set *hosts)
{
	for (const struct finding *finding = findings; finding < findings + count; finding++) {
		for (size_t i = 0; i < finding->nr_cases; i++)
			name_set_add(cases, finding->cases[i]);
		for (size_t i = 0; host_names && i < finding->nr_hosts; i++)
			name_set_add(hosts, host_names[finding->hosts[i]]);
	}
}

char *findings_next_steps(const struct findings *findings, const struct verdict_policy *policy,
			  const char *rerun_command)
{
	char *steps = NULL;

	for (size_t i = 0; i < findings->count && !steps; i++)
		if (case_is_failure(&findings->items[i].example, policy))
			steps = describe_next_steps(&findings->items[i].example, rerun_command);
	return steps;
}

char *findings_leaks(const struct findings *findings)
{
	struct name_set titles = {};
	struct buffer buffer;

	for (const struct finding *f = findings->items; f < findings->items + findings->count; f++)
		if (f->example.severity && !strcmp(f->example.severity, SEVERITY_LEAK))
			name_set_add(&titles, f->example.title ?: f->example.name);
	if (!titles.count)
		return NULL;
	fputs("Known bugs let a guest see the host's data", buffer_open(&buffer));
	for (size_t i = 0; i < titles.count; i++)
		fprintf(buffer.file, "%s %s", i ? ";" : ":", titles.names[i]);
	name_set_free(&titles);
	return buffer_close(&buffer);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_free(&findings->items[i]);
	free(findings->items);
	name_set_free(&findings->keys);
	*findings = (struct findings){};
}
