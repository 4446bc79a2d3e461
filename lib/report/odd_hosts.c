// SPDX-License-Identifier: GPL-2.0-only
/* A host is odd where it differs from more than half of the hosts that should be just like it. */
#include <stdlib.h>
#include <string.h>

#include "report/compare/host_diff.h"
#include "report/findings_text.h"
#include "report/groups.h"
#include "util/buffer.h"
#include "vpmu/util.h"

#define NO_MAJORITY NR_RANKS

/* What is usual for one case in a group. */
struct norm {
	enum rank rank; /* among the hosts that ran it */
	bool mostly_run;
};

static const struct fleet_host *first_host(const struct fleet *fleet, const struct cohort *cohort)
{
	return &fleet->hosts[cohort->hosts.numbers[0]];
}

/* An untestable host is reported as such, and an interrupted one says nothing of what it missed. */
static bool has_say(const struct fleet_host *host, size_t case_number)
{
	return !host->untestable && (host->complete || host_rank(host, case_number) != RANK_ABSENT);
}

static struct norm find_norm(const struct fleet *fleet, const struct group *group,
			     size_t case_number)
{
	size_t votes[NR_RANKS] = {}, nr_ran = 0;
	struct norm norm = { .rank = NO_MAJORITY };

	for (const struct cohort *c = group->cohorts; c < group->cohorts + group->nr_cohorts; c++)
		if (has_say(first_host(fleet, c), case_number))
			votes[host_rank(first_host(fleet, c), case_number)] += c->hosts.count;
	for (enum rank rank = RANK_ABSENT + 1; rank < NR_RANKS; rank++)
		nr_ran += votes[rank];
	for (enum rank rank = RANK_ABSENT + 1; rank < NR_RANKS; rank++)
		if (2 * votes[rank] > nr_ran || !nr_ran)
			norm.rank = rank;
	norm.mostly_run = nr_ran > votes[RANK_ABSENT];
	return norm;
}

static bool departs(const struct fleet_host *host, size_t case_number, struct norm norm)
{
	enum rank rank = host_rank(host, case_number);

	return has_say(host, case_number) && norm.rank != NO_MAJORITY && rank != norm.rank &&
	       (rank != RANK_ABSENT || norm.mostly_run);
}

static void put_odd_cases(FILE *out, const struct fleet *fleet, const struct fleet_host *host,
			  const struct norm *norms)
{
	struct name_set cases[NR_RANKS][NR_RANKS] = {};

	for (size_t i = 0; i < fleet->case_names.count; i++)
		if (departs(host, i, norms[i]))
			name_set_add(&cases[host_rank(host, i)][norms[i].rank],
				     fleet->case_names.names[i]);

	for (int own = NR_RANKS - 1; own >= 0; own--) {
		for (enum rank others = 0; others < NR_RANKS; others++) {
			struct name_set *set = &cases[own][others];
			char *folded;

			if (!set->count)
				continue;
			folded = fold_names(set->names, set->count, NAMES_WIDTH);
			fprintf(out, "%s instead of %s: %s\n", rank_name(own), rank_name(others),
				folded);
			free(folded);
			name_set_free(set);
		}
	}
}

/* What every host of @cohort has that @typical does not: often the cause. */
static void put_odd_facts(FILE *out, const struct fleet *fleet, const struct cohort *cohort,
			  const struct fleet_host *typical)
{
	size_t *votes = NULL;
	struct name_set lines = {};

	for (size_t i = 0; i < cohort->hosts.count; i++) {
		struct host_diff diff =
			diff_hosts(&typical->facts, &fleet->hosts[cohort->hosts.numbers[i]].facts);

		votes = votes ?: xcalloc(diff.count, sizeof(*votes));
		for (const struct host_difference *d = diff.items; d < diff.items + diff.count;
		     d++) {
			char *line =
				xasprintf("%s: %s instead of %s", d->what, d->after, d->before);
			size_t number;

			if (!i)
				name_set_add(&lines, line);
			if (name_set_find(&lines, line, &number))
				votes[number]++;
			free(line);
		}
		host_diff_free(&diff);
	}
	for (size_t i = 0; i < lines.count; i++)
		if (votes[i] == cohort->hosts.count)
			fprintf(out, "%s\n", lines.names[i]);
	name_set_free(&lines);
	free(votes);
}

static bool has_odd_pmu(const struct fleet *fleet, const struct group *group,
			const struct fleet_host *host)
{
	char *own = describe_pmu(&host->facts.virtual);
	char *usual = describe_pmu(&first_host(fleet, group->cohorts)->facts.virtual);
	bool odd = !host->untestable && strcmp(own, usual) != 0 &&
		   2 * group->cohorts->hosts.count > group->hosts.count;

	free(own);
	free(usual);
	return odd;
}

static char *describe_oddity(const struct fleet *fleet, const struct group *group,
			     const struct cohort *cohort, const struct norm *norms)
{
	const struct fleet_host *host = first_host(fleet, cohort);
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);
	char *text;

	put_odd_cases(out, fleet, host, norms);
	if (ftell(out) || has_odd_pmu(fleet, group, host))
		put_odd_facts(out, fleet, cohort, first_host(fleet, group->cohorts));
	text = buffer_close(&buffer);
	if (!buffer.length) {
		free(text);
		return NULL;
	}
	text[buffer.length - 1] = '\0';
	return text;
}

void find_odd_hosts(const struct fleet *fleet, struct group *group)
{
	struct norm *norms;

	if (group->nr_cohorts == 1)
		return;
	norms = xcalloc(fleet->case_names.count, sizeof(*norms));
	for (size_t i = 0; i < fleet->case_names.count; i++) {
		norms[i] = find_norm(fleet, group, i);
		group->nr_split_cases += norms[i].rank == NO_MAJORITY;
	}
	for (size_t i = 0; i < group->nr_cohorts; i++)
		group->cohorts[i].oddity = describe_oddity(fleet, group, &group->cohorts[i], norms);
	free(norms);
}
