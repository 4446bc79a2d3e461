// SPDX-License-Identifier: GPL-2.0-only
/* A line for each group that no other group has: its CPU and kernel, and what else it takes. */
#include <stdlib.h>

#include "report/compare/host_diff.h"
#include "report/groups.h"
#include "util/array.h"
#include "util/buffer.h"

static char *short_title(const struct host_summary *host)
{
	char *kernel = describe_kernel(host);
	char *title = xasprintf("%s, Linux %s%s",
				host->cpu_name	     ?:
					host->vendor ?:
						       "unknown CPU",
				kernel, host->mediated ? ", mediated vPMU" : "");

	free(kernel);
	return title;
}

/* The rest of what makes a group, in the order in which it is tried. */
enum round {
	BY_MODEL,
	BY_STEPPING,
	BY_MICROCODE,
	BY_BUILD,
	BY_PARAMETERS,
	NR_ROUNDS
};

static struct name_set facts_of(const struct host_summary *host, enum round round)
{
	struct name_set facts = {};

	if (round == BY_MODEL)
		name_set_take(&facts,
			      xasprintf("family 0x%x, model 0x%x", host->family, host->model));
	if (round == BY_STEPPING)
		name_set_take(&facts, xasprintf("stepping %u", host->stepping));
	if (round == BY_MICROCODE)
		name_set_take(&facts, xasprintf("microcode %s", host->microcode ?: "unknown"));
	if (round == BY_BUILD)
		name_set_take(&facts, xasprintf("build %s", host->kernel_build ?: "unknown"));
	for (size_t i = 0; round == BY_PARAMETERS && i < host->nr_settings; i++)
		if (is_module_parameter(&host->settings[i]))
			name_set_take(&facts, xasprintf("%s=%s", host->settings[i].name,
							host->settings[i].value ?: ""));
	return facts;
}

/* How many groups have each fact, among those with one title so far. */
struct census {
	struct name_set keys;
	size_t *counts;
};

/* The empty fact is one that they all have. */
static size_t *count_of(struct census *census, const char *title, const char *fact)
{
	size_t nr_seen = census->keys.count;
	size_t number = name_set_take(&census->keys, xasprintf("%s\n%s", title, fact));

	if (number == nr_seen) {
		census->counts = grow_array(census->counts, nr_seen, sizeof(*census->counts));
		census->counts[number] = 0;
	}
	return &census->counts[number];
}

/* Frees @facts. */
static void count_facts(struct census *census, const char *title, struct name_set facts)
{
	++*count_of(census, title, "");
	for (size_t i = 0; i < facts.count; i++)
		++*count_of(census, title, facts.names[i]);
	name_set_free(&facts);
}

/* Adds those of @facts that some group of the same title lacks. Frees @title and @facts. */
static char *lengthen(struct census *census, char *title, struct name_set facts)
{
	size_t nr_alike = *count_of(census, title, "");
	struct buffer buffer;

	fputs(title, buffer_open(&buffer));
	for (size_t i = 0; i < facts.count; i++)
		if (*count_of(census, title, facts.names[i]) < nr_alike)
			fprintf(buffer.file, ", %s", facts.names[i]);
	name_set_free(&facts);
	free(title);
	return buffer_close(&buffer);
}

static const struct host_summary *first_host(const struct fleet *fleet, const struct group *group)
{
	return &fleet->hosts[group->hosts.numbers[0]].facts;
}

void title_groups(struct fleet *fleet)
{
	struct group *end = fleet->groups + fleet->nr_groups;

	for (struct group *g = fleet->groups; g < end; g++)
		g->title = short_title(first_host(fleet, g));
	for (enum round round = 0; round < NR_ROUNDS; round++) {
		struct census census = {};

		for (struct group *g = fleet->groups; g < end; g++)
			count_facts(&census, g->title, facts_of(first_host(fleet, g), round));
		for (struct group *g = fleet->groups; g < end; g++)
			g->title =
				lengthen(&census, g->title, facts_of(first_host(fleet, g), round));
		name_set_free(&census.keys);
		free(census.counts);
	}
}
