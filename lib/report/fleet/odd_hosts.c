// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the odd hosts of a group: those that differ from more than half of the hosts with the same
 * CPU, kernel and module parameters. Hosts with the same results (a cohort) are judged together.
 */
#include <string.h>

#include "report/fleet/fleet.h"

#define NO_MAJORITY NR_RANKS

/* What is usual for one case in a group. A rank is a case's status, ordered by severity. */
struct norm {
	enum rank rank; /* the status that it has on most of the hosts that ran it */
	bool mostly_run;
};

/* An untestable host is reported as such, and an interrupted one says nothing of what it missed. */
static bool has_vote(const struct fleet_host *host, size_t case_number)
{
	return !host->untestable && (host->complete || host_rank(host, case_number) != RANK_ABSENT);
}

static struct norm find_norm(const struct group *group, size_t number)
{
	size_t votes[NR_RANKS] = {}, nr_ran = 0;
	struct norm norm = { .rank = NO_MAJORITY };

	for_each_in_list(struct cohort, cohort, &group->cohorts)
		if (has_vote(first_host(&cohort->hosts), number))
			votes[host_rank(first_host(&cohort->hosts), number)] += cohort->hosts.count;
	for (enum rank rank = RANK_ABSENT + 1; rank < NR_RANKS; rank++)
		nr_ran += votes[rank];
	for (enum rank rank = RANK_ABSENT + 1; rank < NR_RANKS; rank++)
		if (2 * votes[rank] > nr_ran || !nr_ran)
			norm.rank = rank;
	norm.mostly_run = nr_ran > votes[RANK_ABSENT];
	return norm;
}

/* Returns lines such as "fail instead of pass: count.branches.gp[0-3]". */
static struct list describe_odd_cases(const struct fleet *fleet, const struct fleet_host *host,
				      const struct norm *norms)
{
	struct list names[NR_RANKS][NR_RANKS] = {}, lines = {};

	for_each_in_list(struct fleet_case, c, &fleet->cases) {
		enum rank own = host_rank(host, c->number), usual = norms[c->number].rank;

		if (has_vote(host, c->number) && usual != NO_MAJORITY && own != usual &&
		    (own != RANK_ABSENT || norms[c->number].mostly_run))
			list_add(&names[own][usual], c->name);
	}
	for (int own = NR_RANKS - 1; own >= 0; own--)
		for (enum rank usual = 0; usual < NR_RANKS; usual++)
			if (names[own][usual].count)
				list_add_text(&lines, "%s instead of %s: %s", rank_name(own),
					      rank_name(usual),
					      format_names(&names[own][usual], NAMES_WIDTH));
	return lines;
}

/* Adds a line for each setting in which all of @hosts differ from @typical: often the cause. */
static void add_odd_facts(struct list *lines, const struct list *hosts,
			  const struct fleet_host *typical)
{
	struct list votes = {};

	for_each_in_list(struct fleet_host, host, hosts) {
		struct list differences = diff_hosts(&typical->facts, &host->facts);

		for_each_in_list(struct change, d, &differences) {
			char *line =
				pool_printf("%s: %s instead of %s", d->row.label, d->new, d->old);

			if (++*(size_t *)list_get(&votes, sizeof(size_t), line) == hosts->count)
				list_add(lines, line);
		}
	}
}

void find_odd_hosts(struct fleet *fleet, struct group *group)
{
	const struct cohort *largest = group->cohorts.items[0];
	const struct fleet_host *typical = first_host(&largest->hosts);
	const char *usual_pmu = describe_pmu(&typical->facts.virtual);
	bool has_majority = 2 * largest->hosts.count > group->hosts.count;
	size_t nr_split = 0;
	struct norm *norms;

	if (group->cohorts.count == 1)
		return;
	norms = pool_alloc(fleet->cases.count, sizeof(*norms));
	for (size_t i = 0; i < fleet->cases.count; i++) {
		norms[i] = find_norm(group, i);
		nr_split += norms[i].rank == NO_MAJORITY;
	}
	if (nr_split)
		add_row(&group->facts, "split",
			TEXT("these hosts disagree on %s, with no majority",
			     counted(nr_split, "case")));
	for_each_in_list(struct cohort, cohort, &group->cohorts) {
		const struct fleet_host *host = first_host(&cohort->hosts);
		struct list lines = describe_odd_cases(fleet, host, norms);
		const char *pmu = describe_pmu(&host->facts.virtual), *text;

		if (lines.count ||
		    (has_majority && !host->untestable && strcmp(pmu, usual_pmu) != 0))
			add_odd_facts(&lines, &cohort->hosts, typical);
		cohort->is_odd = lines.count;
		text = list_join(&lines, "\n");
		for (size_t i = 0; cohort->is_odd && i < cohort->hosts.count; i++)
			add_host_row(&fleet->odd, text, cohort->hosts.items[i]);
	}
}
