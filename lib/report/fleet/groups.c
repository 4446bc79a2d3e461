// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sorts a fleet's hosts into groups that have the same CPU, kernel and module parameters, and each
 * group into cohorts: hosts that also had the same results.
 */
#include <stdlib.h>
#include <string.h>

#include "report/fleet/fleet.h"

/* Besides the CPU's name and the kernel, these make a group. A title adds them in this order. */
enum trait {
	TRAIT_MODEL,
	TRAIT_STEPPING,
	TRAIT_MICROCODE,
	TRAIT_BUILD,
	TRAIT_PARAMETERS,
	NR_TRAITS
};

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Returns the phrases for one trait of @host: one for each module parameter, or else just one. */
static struct list describe_trait(const struct host_summary *host, enum trait trait)
{
	struct list phrases = {};

	if (trait == TRAIT_MODEL)
		list_add_text(&phrases, "family 0x%x, model 0x%x", host->family, host->model);
	if (trait == TRAIT_STEPPING)
		list_add_text(&phrases, "stepping %u", host->stepping);
	if (trait == TRAIT_MICROCODE)
		list_add_text(&phrases, "microcode %s", host->microcode ?: "unknown");
	if (trait == TRAIT_BUILD)
		list_add_text(&phrases, "build %s", host->kernel_build ?: "unknown");
	for_each_item(s, host->settings, host->nr_settings)
		if (trait == TRAIT_PARAMETERS && is_module_parameter(s))
			list_add_text(&phrases, "%s=%s", s->name, s->value ?: "");
	list_sort(&phrases, by_text);
	return phrases;
}

static char *short_title(const struct host_summary *host)
{
	const char *cpu = host->cpu_name ?: host->vendor;

	return pool_printf("%s, Linux %s%s", cpu ?: "unknown CPU", describe_kernel(host),
			   host->mediated ? ", mediated vPMU" : "");
}

/* Counts the groups that have one title and one phrase. Every group has the empty phrase. */
static size_t *tally(struct list *tallies, const char *title, const char *phrase)
{
	return list_getf(tallies, sizeof(size_t), "%s\n%s", title, phrase);
}

/* Adds to each title those phrases for @trait that some group with the same title lacks. */
static void lengthen_titles(const struct list *groups, enum trait trait)
{
	struct list tallies = {};

	for_each_in_list(struct group, group, groups) {
		struct list phrases = describe_trait(&first_host(&group->hosts)->facts, trait);

		++*tally(&tallies, group->title, "");
		for_each_in_list(char, phrase, &phrases)
			++*tally(&tallies, group->title, phrase);
	}
	for_each_in_list(struct group, group, groups) {
		struct list phrases = describe_trait(&first_host(&group->hosts)->facts, trait);
		const char *title = group->title;

		for_each_in_list(char, phrase, &phrases)
			if (*tally(&tallies, title, phrase) < *tally(&tallies, title, ""))
				group->title = pool_printf("%s, %s", group->title, phrase);
	}
}

/* KVM has some fifty parameters. Show those that bear on the PMU, and those that vary by host. */
static struct list parameters_to_show(const struct list *groups)
{
	struct list shown = {}, first_values = {};

	list_add_name(&shown, "kvm.enable_pmu");
	list_add_name(&shown, "kvm.force_emulation_prefix");
	list_add_name(&shown, "kvm.ignore_msrs");
	for_each_in_list(struct group, group, groups) {
		const struct host_summary *host = &first_host(&group->hosts)->facts;

		for_each_item(s, host->settings, host->nr_settings) {
			const char **first = list_get(&first_values, sizeof(*first), s->name);

			*first = *first ?: s->value ?: "";
			if (is_module_parameter(s) && strcmp(*first, s->value ?: "") != 0)
				list_add_name(&shown, s->name);
		}
	}
	return shown;
}

static void add_facts(struct group *group, const struct list *shown_parameters)
{
	const struct cohort *largest = group->cohorts.items[0];
	const struct host_summary *host = &first_host(&largest->hosts)->facts;
	struct list modules = {};

	for_each_item(s, host->settings, host->nr_settings)
		if (list_find(shown_parameters, s->name))
			list_add_text(&modules, "%s=%s", s->name, s->value ?: "");
	list_sort(&modules, by_text);
	add_row(&group->facts, "CPU", describe_cpu(host));
	add_row(&group->facts, "microcode", host->microcode);
	add_row(&group->facts, "kernel", describe_kernel(host));
	add_row(&group->facts, "build", host->kernel_build);
	add_row(&group->facts, "modules", list_join(&modules, " "));
	add_row(&group->facts, "guest PMU", describe_guest_pmu(host));
	add_row(&group->facts, "verdicts", describe_verdicts(&group->hosts));
}

static void add_host(struct fleet *fleet, struct fleet_host *host)
{
	size_t mark = pool_mark();
	char *key = short_title(&host->facts), *ranks = xcalloc(fleet->cases.count + 1, 1);
	struct group *group;

	for (enum trait trait = 0; trait < NR_TRAITS; trait++) {
		struct list phrases = describe_trait(&host->facts, trait);

		key = pool_printf("%s\n%s", key, list_join(&phrases, "\n"));
	}
	/* The phrases take kilobytes for each host, so only the key outlives them. */
	key = xstrdup(key);
	pool_release(mark);
	group = list_get(&fleet->groups, sizeof(*group), key);
	for (size_t i = 0; i < fleet->cases.count; i++)
		ranks[i] = 'a' + host_rank(host, i); /* a letter for each case's status */
	host->cohort =
		list_getf(&group->cohorts, sizeof(*host->cohort), "%d %d %s %s", host->complete,
			  host->untestable, describe_pmu(&host->facts.virtual), ranks);
	host->cohort->group = group;
	list_add(&host->cohort->hosts, host);
	list_add(&group->hosts, host);
	free(ranks);
	free(key);
}

/* Sorts groups or cohorts, which both start with their list of hosts. */
static int largest_first(const void *left, const void *right)
{
	const struct list *a = left, *b = right;

	return ASCENDING(b->count, a->count);
}

void form_groups(struct fleet *fleet)
{
	struct list shown_parameters;
	size_t number = 0;

	for_each_in_list(struct fleet_host, host, &fleet->doc.hosts)
		if (!host->base.gave_no_result)
			add_host(fleet, host);
	list_sort(&fleet->groups, largest_first);
	shown_parameters = parameters_to_show(&fleet->groups);
	for_each_in_list(struct group, group, &fleet->groups) {
		group->number = ++number;
		group->title = short_title(&first_host(&group->hosts)->facts);
		list_sort(&group->cohorts, largest_first);
		add_facts(group, &shown_parameters);
		find_odd_hosts(fleet, group);
	}
	for (enum trait trait = 0; trait < NR_TRAITS; trait++)
		lengthen_titles(&fleet->groups, trait);
}
