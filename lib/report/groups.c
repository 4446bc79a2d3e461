// SPDX-License-Identifier: GPL-2.0-only
#include "report/groups.h"

#include <stdlib.h>
#include <string.h>

#include "report/compare/host_diff.h"
#include "util/buffer.h"
#include "vpmu/util.h"

static int compare_settings(const void *a, const void *b)
{
	return strcmp(((const struct host_setting *)a)->name,
		      ((const struct host_setting *)b)->name);
}

/* Those in @wanted, or all if it is NULL. */
static char *module_parameters(const struct host_summary *host, const struct name_set *wanted)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0, unused; i < host->nr_settings; i++) {
		const struct host_setting *s = &host->settings[i];

		if (is_module_parameter(s) && (!wanted || name_set_find(wanted, s->name, &unused)))
			fprintf(out, "%s%s=%s", ftell(out) ? " " : "", s->name, s->value ?: "");
	}
	return buffer_close(&buffer);
}

/* KVM has some fifty. Those that bear on the PMU tell, as do any with two values in the fleet. */
static void find_telling_parameters(struct fleet *fleet)
{
	struct name_set names = {}, assignments = {};

	name_set_add(&fleet->telling_parameters, "kvm.enable_pmu");
	name_set_add(&fleet->telling_parameters, "kvm.force_emulation_prefix");
	name_set_add(&fleet->telling_parameters, "kvm.ignore_msrs");
	for (const struct group *g = fleet->groups; g < fleet->groups + fleet->nr_groups; g++) {
		const struct host_summary *host = &fleet->hosts[g->hosts.numbers[0]].facts;

		for (size_t i = 0; i < host->nr_settings; i++) {
			const struct host_setting *s = &host->settings[i];
			size_t nr_names = names.count, nr_assignments = assignments.count;

			name_set_add(&names, s->name);
			name_set_take(&assignments, xasprintf("%s=%s", s->name, s->value ?: ""));
			if (names.count == nr_names && assignments.count > nr_assignments)
				name_set_add(&fleet->telling_parameters, s->name);
		}
	}
	name_set_free(&names);
	name_set_free(&assignments);
}

static struct details describe_host(const struct host_summary *host,
				    const struct name_set *parameters)
{
	struct details details = {};

	details_add(&details, "CPU", describe_cpu(host));
	details_add(&details, "microcode", xstrdup(host->microcode));
	details_add(&details, "kernel", describe_kernel(host));
	details_add(&details, "build", xstrdup(host->kernel_build));
	details_add(&details, "modules", module_parameters(host, parameters));
	return details;
}

struct details describe_group(const struct fleet *fleet, const struct group *group)
{
	const struct host_summary *typical = &fleet->hosts[group->cohorts->hosts.numbers[0]].facts;
	struct details details = describe_host(typical, &fleet->telling_parameters);

	details_add(&details, "guest PMU", describe_guest_pmu(typical));
	return details;
}

char *describe_split(const struct group *group)
{
	return xasprintf("these hosts disagree on %zu case%s, with no majority",
			 group->nr_split_cases, plural(group->nr_split_cases));
}

static char *group_key(struct fleet_host *host)
{
	struct details details;
	struct buffer buffer;

	if (host->facts.nr_settings)
		qsort(host->facts.settings, host->facts.nr_settings, sizeof(*host->facts.settings),
		      compare_settings);
	details = describe_host(&host->facts, NULL);
	fprintf(buffer_open(&buffer), "%d\n", host->facts.mediated);
	for (size_t i = 0; i < details.count; i++)
		fprintf(buffer.file, "%s %s\n", details.lines[i].label, details.lines[i].text);
	details_free(&details);
	return buffer_close(&buffer);
}

static char *cohort_key(const struct fleet *fleet, const struct fleet_host *host)
{
	char *ranks = xcalloc(fleet->case_names.count + 1, 1), *key;
	char *pmu = describe_pmu(&host->facts.virtual);

	for (size_t i = 0; i < fleet->case_names.count; i++)
		ranks[i] = 'a' + host_rank(host, i);
	key = xasprintf("%d %d %s %s", host->complete, host->untestable, pmu, ranks);
	free(ranks);
	free(pmu);
	return key;
}

/* Serves groups and cohorts, which both start with their hosts. */
static int largest_first(const void *left, const void *right)
{
	const struct host_list *a = left, *b = right;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return a->numbers[0] < b->numbers[0] ? -1 : 1;
}

static void form_cohorts(const struct fleet *fleet, struct group *group)
{
	struct name_set keys = {};

	group->cohorts = xcalloc(group->hosts.count, sizeof(*group->cohorts));
	for (size_t i = 0; i < group->hosts.count; i++) {
		size_t host = group->hosts.numbers[i];
		size_t cohort = name_set_take(&keys, cohort_key(fleet, &fleet->hosts[host]));

		host_list_add(&group->cohorts[cohort].hosts, host);
	}
	group->nr_cohorts = keys.count;
	qsort(group->cohorts, group->nr_cohorts, sizeof(*group->cohorts), largest_first);
	name_set_free(&keys);
}

void form_groups(struct fleet *fleet)
{
	struct name_set keys = {};

	fleet->groups = xcalloc(fleet->nr_hosts, sizeof(*fleet->groups));
	for (size_t i = 0; i < fleet->nr_hosts; i++) {
		if (!fleet->hosts[i].absent) {
			size_t group = name_set_take(&keys, group_key(&fleet->hosts[i]));

			host_list_add(&fleet->groups[group].hosts, i);
		}
	}
	fleet->nr_groups = keys.count;
	name_set_free(&keys);
	qsort(fleet->groups, fleet->nr_groups, sizeof(*fleet->groups), largest_first);
	find_telling_parameters(fleet);
	title_groups(fleet);
	for (size_t i = 0; i < fleet->nr_groups; i++) {
		form_cohorts(fleet, &fleet->groups[i]);
		find_odd_hosts(fleet, &fleet->groups[i]);
	}
}

void free_groups(struct fleet *fleet)
{
	for (struct group *g = fleet->groups; g < fleet->groups + fleet->nr_groups; g++) {
		for (size_t i = 0; i < g->nr_cohorts; i++) {
			free(g->cohorts[i].hosts.numbers);
			free(g->cohorts[i].oddity);
		}
		free(g->cohorts);
		free(g->title);
		free(g->hosts.numbers);
	}
	free(fleet->groups);
	name_set_free(&fleet->telling_parameters);
}
