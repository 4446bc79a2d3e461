// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as JUnit, which has a failure or an error exactly when the gate does not pass. */
#include <stdlib.h>

#include "report/compare/wording.h"
#include "report/findings_text.h"
#include "report/junit_fold.h"
#include "vpmu/util.h"

/* Takes over @what, and adds "on node[1-3]" where there are several hosts. */
static char *with_reach(const struct comparison *comparison, char *what,
			const struct host_list *hosts)
{
	char *names = describe_reach(comparison, hosts, NAMES_WIDTH);
	char *text = xasprintf("%s%s%s", what, names ? "\non " : "", names ?: "");

	free(what);
	free(names);
	return text;
}

static void write_hosts(const struct comparison *comparison, FILE *out)
{
	struct junit_fold fold = {};

	for (size_t i = 0; i < comparison->nr_hosts; i++) {
		const struct compared_host *host = &comparison->hosts[i];
		enum junit_outcome problem =
			host->verdict == VERDICT_FAILED ? JUNIT_FAILURE : JUNIT_ERROR;
		char *text = describe_compared_host(host);

		junit_fold_add(&fold, comparison->host_names[i],
			       host->verdict == VERDICT_PASSED ? JUNIT_PASSED : problem, text,
			       text);
		free(text);
	}
	junit_fold_write(&fold, "hosts", out);
}

static void add_changes(struct junit_fold *fold, const struct comparison *comparison,
			enum change_kind kind, bool failing)
{
	const struct changes *changes = &comparison->changes[kind];
	enum junit_outcome outcome = kind == CHANGE_ACCEPTED ? JUNIT_SKIPPED : JUNIT_PASSED;

	for (size_t i = 0, unused; i < changes->seen.texts.count; i++) {
		const struct change *change = &changes->items[i];
		char *text;

		/* What no host ran must not show as a pass. */
		if (change->fails != failing ||
		    (!failing && !name_set_find(&comparison->judged, change->name, &unused)))
			continue;
		text = with_reach(comparison, xstrdup(change->text), &changes->seen.hosts[i]);
		junit_fold_add(fold, change->name, failing ? JUNIT_FAILURE : outcome, change->text,
			       text);
		free(text);
	}
}

static void add_evidence(struct junit_fold *fold, const struct comparison *comparison)
{
	char *const *names = compares_folders(comparison) ? comparison->host_names : NULL;

	for (size_t i = 0; i < comparison->regressions.count; i++) {
		const struct finding *finding = &comparison->regressions.items[i];
		char *text = junit_finding_text(finding, names, fold->verbose);

		for (size_t j = 0; j < finding->nr_cases; j++)
			junit_fold_add(fold, finding->cases[j], JUNIT_FAILURE, NULL, text);
		free(text);
	}
}

static void write_cases(const struct comparison *comparison, bool verbose, FILE *out)
{
	struct junit_fold fold = { .verbose = verbose };

	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		add_changes(&fold, comparison, kind, true);
	add_evidence(&fold, comparison);
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		add_changes(&fold, comparison, kind, false);
	for (size_t i = 0; i < comparison->judged.count; i++)
		junit_fold_add(&fold, comparison->judged.names[i], JUNIT_PASSED, NULL, NULL);
	junit_fold_write(&fold, "cases", out);
}

/* Frees @text. */
static void add_warning(struct junit_fold *fold, const char *name, const char *message, char *text)
{
	junit_fold_add(fold, name, JUNIT_SKIPPED, message, text);
	free(text);
}

static void write_warnings(const struct comparison *comparison, FILE *out)
{
	const struct host_changes *losses = &comparison->guest_losses;
	const struct cost_changes *costs = &comparison->costs;
	const struct remarks *warnings = &comparison->warnings;
	struct junit_fold fold = { .verbose = true };

	for (size_t i = 0; i < warnings->texts.count; i++)
		add_warning(&fold, "results", warnings->texts.names[i],
			    with_reach(comparison, xstrdup(warnings->texts.names[i]),
				       &warnings->hosts[i]));
	for (size_t i = 0; i < losses->seen.texts.count; i++) {
		const struct host_difference *d = &losses->items[i];

		add_warning(&fold, "guest PMU", SMALLER_PMU_WARNING,
			    with_reach(comparison,
				       xasprintf("%s: %s -> %s", d->what, d->before, d->after),
				       &losses->seen.hosts[i]));
	}
	for (size_t i = 0; i < costs->seen.texts.count; i++)
		add_warning(&fold, costs->items[i].name, "it grew beyond its noise",
			    with_reach(comparison, describe_grown_cost(&costs->items[i]),
				       &costs->seen.hosts[i]));
	junit_fold_write(&fold, "warnings", out);
}

void comparison_print_junit(const struct comparison *comparison, bool verbose, FILE *out)
{
	junit_begin(out);
	write_hosts(comparison, out);
	write_cases(comparison, verbose, out);
	write_warnings(comparison, out);
	junit_end(out);
}
