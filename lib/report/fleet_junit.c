// SPDX-License-Identifier: GPL-2.0-only
/* A fleet with too many cases to list each host's, as JUnit. */
#include <stdlib.h>

#include "report/fleet.h"
#include "report/junit_fold.h"
#include "vpmu/util.h"

static enum junit_outcome host_outcome(const struct fleet_host *host)
{
	static const enum junit_outcome outcomes[] = {
		[VERDICT_PASSED] = JUNIT_PASSED,
		[VERDICT_UNTESTED] = JUNIT_SKIPPED,
		[VERDICT_INCONCLUSIVE] = JUNIT_ERROR,
		[VERDICT_FAILED] = JUNIT_FAILURE,
	};

	return host->absent ? JUNIT_ERROR : outcomes[host->verdict];
}

static void write_hosts(const struct fleet *fleet, FILE *out)
{
	struct junit_fold fold = { .verbose = fleet->verbose };

	for (size_t i = 0; i < fleet->nr_hosts; i++)
		junit_fold_add(&fold, fleet->host_names[i], JUNIT_PASSED, NULL, NULL);
	/* A host's first message stands, and these say more than its counts would. */
	for (enum remark_kind kind = 0; kind < NR_REMARK_KINDS; kind++) {
		const struct remarks *remarks = &fleet->remarks[kind];

		for (size_t i = 0; i < remarks->texts.count; i++) {
			for (size_t j = 0; j < remarks->hosts[i].count; j++) {
				size_t host = remarks->hosts[i].numbers[j];
				const char *text = remarks->texts.names[i];

				junit_fold_add(&fold, fleet->host_names[host],
					       kind == REMARK_NOTICE ?
						       JUNIT_PASSED :
						       host_outcome(&fleet->hosts[host]),
					       text, text);
			}
		}
	}
	for (size_t i = 0; i < fleet->nr_hosts; i++) {
		const struct fleet_host *host = &fleet->hosts[i];
		char *counts = describe_counts(&host->counts);

		junit_fold_add(&fold, fleet->host_names[i], host_outcome(host), counts,
			       host->absent ? NULL : counts);
		free(counts);
	}
	junit_fold_write(&fold, "hosts", out);
}

/* For each case, whether it passed on any host. */
static bool *find_passes(const struct fleet *fleet)
{
	bool *passed = xcalloc(fleet->case_names.count, sizeof(*passed));

	for (size_t host = 0; host < fleet->nr_hosts; host++)
		for (size_t i = 0; i < fleet->case_names.count; i++)
			passed[i] |= host_rank(&fleet->hosts[host], i) == RANK_PASS;
	return passed;
}

static void add_finding(struct junit_fold *fold, const struct fleet *fleet,
			const struct finding *finding, const bool *passed)
{
	const struct case_result *c = &finding->example;
	char *text = junit_finding_text(finding, fleet->host_names, fleet->verbose);
	char *outcome = describe_outcome(c);
	char *message = xasprintf("%s on %zu host%s: %s", rank_name(case_rank(c)),
				  finding->nr_hosts, plural(finding->nr_hosts), outcome);

	for (size_t i = 0, number; i < finding->nr_cases; i++) {
		if (c->status != STATUS_SKIP)
			junit_fold_add(fold, finding->cases[i], junit_outcome_of(c, &fleet->policy),
				       message, text);
		else if (name_set_find(&fleet->case_names, finding->cases[i], &number) &&
			 !passed[number])
			junit_fold_add(fold, finding->cases[i], JUNIT_SKIPPED, message, NULL);
	}
	free(text);
	free(outcome);
	free(message);
}

static void write_cases(const struct fleet *fleet, FILE *out)
{
	struct junit_fold fold = { .verbose = fleet->verbose };
	bool *passed = find_passes(fleet);

	for (size_t i = 0; i < fleet->findings.count; i++)
		add_finding(&fold, fleet, &fleet->findings.items[i], passed);
	for (size_t i = 0; i < fleet->case_names.count; i++)
		junit_fold_add(&fold, fleet->case_names.names[i],
			       passed[i] ? JUNIT_PASSED : JUNIT_SKIPPED, "no host was tested",
			       NULL);
	junit_fold_write(&fold, "cases", out);
	free(passed);
}

void fleet_print_folded_junit(const struct fleet *fleet, FILE *out)
{
	write_hosts(fleet, out);
	write_cases(fleet, out);
}
