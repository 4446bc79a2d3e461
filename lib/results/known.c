// SPDX-License-Identifier: GPL-2.0-only
/* Matches failures with known issues. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "results/known_entry.h"
#include "results/old_msr_names.h"
#include "vpmu/util.h"

static bool covers_host(const struct known_issue *entry, const struct host_summary *host)
{
	struct kernel_version version = kernel_version_scan(host->kernel_version ?: "", NULL);

	if (entry->vendor && strcasecmp(entry->vendor, host->vendor ?: "") != 0)
		return false;
	if (!(host->mediated ? entry->if_mediated : entry->if_not_mediated))
		return false;
	if (!is_version(version))
		return !is_version(entry->from) && !is_version(entry->below);
	return kernel_version_compare(version, entry->from) >= 0 &&
	       (!is_version(entry->below) || kernel_version_compare(version, entry->below) < 0);
}

static bool matches(const char *glob, const char *text)
{
	return text && !fnmatch(glob, text, 0);
}

static bool matches_observed(const char *glob, const char *observed)
{
	char *as_it_was;
	bool matched;

	if (!observed || matches(glob, observed))
		return observed;
	as_it_was = with_old_msr_names(observed);
	matched = matches(glob, as_it_was);
	free(as_it_was);
	return matched;
}

static bool has_value(const struct case_result *c, const struct known_value *known)
{
	for (size_t i = 0; i < c->nr_values; i++)
		if (!strcmp(c->values[i].name, known->name))
			return known_value_admits(known, c->values[i].value);
	return false;
}

static bool describes_failure(const struct known_issue *entry, const struct case_result *c)
{
	if (entry->check && !matches(entry->check, c->check))
		return false;
	for (size_t i = 0; i < entry->nr_values; i++)
		if (!has_value(c, &entry->values[i]))
			return false;
	return !entry->observed || matches_observed(entry->observed, c->observed);
}

void known_issues_apply(const struct known_issues *list, const struct host_summary *host,
			struct case_result *c)
{
	if (c->status != STATUS_FAIL || c->crashed || case_is_flaky(c))
		return;
	for (size_t i = 0; i < list->nr_entries; i++) {
		const struct known_issue *entry = &list->entries[i];

		if (!covers_host(entry, host) || !matches(entry->cases, c->name) ||
		    !describes_failure(entry, c))
			continue;
		c->status = STATUS_KNOWN;
		free(c->title);
		c->title = xstrdup(entry->title);
		free(c->reason);
		c->reason = entry->fix ? xasprintf("%s" KNOWN_FIX_PREFIX "%s", entry->reason,
						   entry->fix) :
					 xstrdup(entry->reason);
		return;
	}
}

/* What is stale about @entry, or NULL. */
static const char *staleness(const struct known_issue *entry, const struct run_result *run)
{
	bool passed = false, failed = false;

	for (size_t i = 0; i < run->nr_cases; i++) {
		const struct case_result *c = &run->cases[i];

		if (!matches(entry->cases, c->name))
			continue;
		if (c->status == STATUS_KNOWN && describes_failure(entry, c))
			return NULL;
		passed |= c->status == STATUS_PASS;
		failed |= c->status == STATUS_FAIL;
	}
	if (failed)
		return "does not describe the way in which its cases failed here";
	return passed ? "did not occur: its cases passed, so this kernel may have the fix" : NULL;
}

void known_issues_review(const struct known_issues *list, struct run_result *run,
			 case_exists_fn *case_exists, void *context)
{
	for (size_t i = 0; i < list->nr_entries && !run->untestable; i++) {
		const struct known_issue *entry = &list->entries[i];
		const char *problem;

		if (!covers_host(entry, &run->host))
			continue;
		problem = case_exists(entry->cases, context) ? staleness(entry, run) :
							       "matches no case on this host";
		if (problem)
			run_result_add_notice(run, xasprintf("The known issue %s (%s) %s.",
							     entry->cases, entry->origin, problem));
	}
}
