// SPDX-License-Identifier: GPL-2.0-only
/* Matches failures with known issues. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "results/known_entry.h"
#include "results/old_msr_names.h"
#include "util/names.h"
#include "vpmu/util.h"

/* Linux's versions from the first up to, but not including, the second. 0.0.0 leaves that open. */
struct version_range {
	struct kernel_version from, below;
};

static bool is_below(struct kernel_version version, struct kernel_version end)
{
	return !is_version(end) || kernel_version_compare(version, end) < 0;
}

static struct version_range kvm_versions(const struct host_summary *host)
{
	return (struct version_range){ kernel_version_scan(host->kvm_version ?: "", NULL),
				       kernel_version_scan(host->kvm_version_below ?: "", NULL) };
}

static bool has_stable_fix(const struct known_issue *entry, struct kernel_version version)
{
	for (size_t i = 0; i < entry->nr_fixed_in; i++) {
		struct kernel_version fixed = entry->fixed_in[i];

		if (version.major == fixed.major && version.minor == fixed.minor &&
		    version.patch >= fixed.patch)
			return true;
	}
	return false;
}

static bool covers_release(const struct known_issue *entry, const struct host_summary *host)
{
	struct kernel_version version = kernel_version_scan(host->kernel_version ?: "", NULL);

	if (!is_version(version))
		return !is_version(entry->from) && !is_version(entry->below);
	return kernel_version_compare(version, entry->from) >= 0 &&
	       is_below(version, entry->below) && !has_stable_fix(entry, version);
}

/* A user's entry may go by "uname -r" too. The built-in ones are about KVM, whatever that says. */
static bool covers_kernel(const struct known_issue *entry, const struct host_summary *host)
{
	struct version_range kvm = kvm_versions(host);

	if (!host->kvm_version)
		return covers_release(entry, host);
	return (is_below(kvm.from, entry->below) && is_below(entry->from, kvm.below)) ||
	       (!entry->is_built_in && covers_release(entry, host));
}

/* Where KVM's version is known only roughly, an entry may be about just a part of that range. */
static bool surely_covers_kernel(const struct known_issue *entry, const struct host_summary *host)
{
	struct version_range kvm = kvm_versions(host);

	if (!host->kvm_version || (!entry->is_built_in && covers_release(entry, host)))
		return true;
	return kernel_version_compare(kvm.from, entry->from) >= 0 &&
	       (!is_version(entry->below) ||
		(is_version(kvm.below) && kernel_version_compare(kvm.below, entry->below) <= 0));
}

static bool admits(const struct known_issue *entry, const char *name, bool is_known, uint64_t value)
{
	bool is_named = false;

	for (const struct known_value *v = entry->cpu; v < entry->cpu + entry->nr_cpu; v++) {
		if (strcmp(v->name, name) != 0)
			continue;
		if (is_known && known_value_admits(v, value))
			return true;
		is_named = true;
	}
	return !is_named;
}

static bool covers_cpu(const struct known_issue *entry, const struct host_summary *host)
{
	return (!entry->vendor || !strcasecmp(entry->vendor, host->vendor ?: "")) &&
	       admits(entry, "family", true, host->family) &&
	       admits(entry, "model", true, host->model) &&
	       admits(entry, "stepping", true, host->stepping) &&
	       admits(entry, "gp_counters", true, host->hardware.gp_counters) &&
	       admits(entry, "microcode", host->microcode,
		      strtoull(host->microcode ?: "", NULL, 0));
}

static bool covers_host(const struct known_issue *entry, const struct host_summary *host)
{
	return (host->mediated ? entry->if_mediated : entry->if_not_mediated) &&
	       covers_cpu(entry, host) && covers_kernel(entry, host);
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
	uint64_t value;

	return case_value(c, known->name, &value) && known_value_admits(known, value);
}

/* An id's "#2" changes when a test gains a check. An entry with the check's words needs none. */
static bool names_check(const struct known_issue *entry, const struct case_result *c)
{
	const char *id = c->check;

	if (entry->expected && !matches(entry->expected, c->expected))
		return false;
	return !entry->check || matches(entry->check, id) ||
	       (entry->expected && id &&
		matches(entry->check, TEXT("%.*s", (int)strcspn(id, "#"), id)));
}

static bool describes_failure(const struct known_issue *entry, const struct case_result *c)
{
	if (!names_check(entry, c))
		return false;
	for (size_t i = 0; i < entry->nr_values; i++)
		if (!has_value(c, &entry->values[i]))
			return false;
	return !entry->observed || matches_observed(entry->observed, c->observed);
}

static bool describes(const struct known_issue *entry, const struct host_summary *host,
		      const struct case_result *c)
{
	return matches(entry->cases, c->name) && covers_host(entry, host) &&
	       describes_failure(entry, c);
}

static const struct known_issue *find_entry(const struct known_issues *list,
					    const struct host_summary *host,
					    const struct case_result *c)
{
	if (c->status != STATUS_FAIL || c->crashed || case_is_flaky(c) ||
	    c->blame_inputs.pmu_is_broken)
		return NULL;
	for (const struct known_issue *e = list->entries; e < list->entries + list->nr_entries; e++)
		if (describes(e, host, c))
			return e;
	return NULL;
}

bool known_issues_describe(const struct known_issues *list, const struct host_summary *host,
			   const struct case_result *c)
{
	return find_entry(list, host, c);
}

static void replace_text(char **text, const char *with)
{
	free(*text);
	*text = xstrdup(with);
}

void known_issues_apply(const struct known_issues *list, const struct host_summary *host,
			struct case_result *c)
{
	const struct known_issue *entry = find_entry(list, host, c);

	if (!entry)
		return;
	c->status = STATUS_KNOWN;
	replace_text(&c->title, entry->title);
	replace_text(&c->severity, entry->severity);
	replace_text(&c->affects, entry->affects);
	replace_text(&c->advice, entry->advice);
	free(c->reason);
	c->reason = entry->fix ? xasprintf("%s" KNOWN_FIX_PREFIX "%s", entry->reason, entry->fix) :
				 xstrdup(entry->reason);
	if (entry->is_built_in && !c->blame)
		case_set_blame(
			c, BLAME_KVM,
			xstrdup("it fails just as a bug does that was traced in KVM's source"),
			NULL);
}

/* What is stale about @entry, or NULL. */
static const char *staleness(const struct known_issue *entry, const struct run_result *run)
{
	bool passed = false, failed = false;

	for (size_t i = 0; i < run->nr_cases; i++) {
		const struct case_result *c = &run->cases[i];

		/* One bug may show in several ways, and not each on every host. */
		if (c->status == STATUS_KNOWN && entry->title && c->title &&
		    !strcmp(entry->title, c->title))
			return NULL;
		if (!matches(entry->cases, c->name) || c->blame_inputs.pmu_is_broken)
			continue;
		if (c->status == STATUS_KNOWN && describes_failure(entry, c))
			return NULL;
		passed |= c->status == STATUS_PASS && c->checked != CHECKED_ONLY_ABSENCE;
		failed |= c->status == STATUS_FAIL;
	}
	if (failed)
		return "does not describe the way in which its cases failed here";
	return passed ? "did not occur: its cases passed, so this kernel may have the fix" : NULL;
}

/* A distribution picks its own fixes, so its kernel may have one that its number does not. */
static void notice_guesses(const struct known_issues *list, struct run_result *run)
{
	struct name_set titles = { 0 };

	if (!kernel_hides_stable_version(run->host.kernel_release, run->host.kernel_version) &&
	    !run->host.kvm_version)
		return;
	for (const struct known_issue *e = list->entries; e < list->entries + list->nr_entries; e++)
		for (size_t i = 0; (e->nr_fixed_in || is_version(e->below)) && i < run->nr_cases;
		     i++)
			if (run->cases[i].status == STATUS_KNOWN &&
			    describes(e, &run->host, &run->cases[i]))
				name_set_add(&titles, e->title ?: e->cases);
	if (titles.count)
		run_result_add_notice(
			run,
			xasprintf(
				"This kernel does not say which stable fixes it has. So it is a guess that %zu known issue%s with an upstream fix %s still in it, and not back again; --strict excuses none.",
				titles.count, titles.count == 1 ? "" : "s",
				titles.count == 1 ? "is" : "are"));
	name_set_free(&titles);
}

void known_issues_review(const struct known_issues *list, struct run_result *run,
			 case_exists_fn *case_exists, void *context)
{
	for (size_t i = 0; i < list->nr_entries && !run->untestable; i++) {
		const struct known_issue *entry = &list->entries[i];
		const char *problem;

		if (!covers_host(entry, &run->host) || !surely_covers_kernel(entry, &run->host))
			continue;
		/* A binary may have other tests than those that the built-in list is about. */
		if (case_exists(entry->cases, context))
			problem = staleness(entry, run);
		else
			problem = entry->is_built_in ? NULL : "matches no case on this host";
		if (problem)
			run_result_add_notice(run, xasprintf("The known issue %s (%s) %s.",
							     entry->cases, entry->origin, problem));
	}
	notice_guesses(list, run);
}
