/* SPDX-License-Identifier: GPL-2.0-only */
/* The results of many hosts, kept at one byte a case, and what they have in common. */
#ifndef VPMU_FLEET_H
#define VPMU_FLEET_H

#include <stdint.h>
#include <stdio.h>

#include "report/compare/remarks.h"
#include "report/findings.h"
#include "report/measurements.h"
#include "results/judge.h"

#define NO_NUMBER SIZE_MAX

struct fleet_case {
	size_t area, event, counter; /* numbers in the fleet's sets of those names, or NO_NUMBER */
	struct case_ranges ranges;
};

struct fleet_host {
	struct host_summary facts;
	char *qualified_name; /* tells it from another result of the same host name */
	enum verdict verdict;
	struct status_counts counts;
	bool absent, complete, untestable;
	uint8_t *ranks; /* by the case's number */
	size_t nr_ranks;
};

/* Some hosts of a group that came out exactly alike. */
struct cohort {
	struct host_list hosts;
	char *oddity; /* how they differ from most of the group, a line each, or NULL */
};

/* The hosts of one CPU model, microcode, kernel and set of module parameters. */
struct group {
	struct host_list hosts;
	char *title;		/* its CPU and kernel, and what else tells it from the others */
	struct cohort *cohorts; /* the largest first */
	size_t nr_cohorts;
	size_t nr_split_cases; /* cases with no status that most of the hosts share */
};

enum remark_kind {
	REMARK_ABSENT,
	REMARK_INCOMPLETE,
	REMARK_UNTESTABLE,
	REMARK_NOTICE,
	NR_REMARK_KINDS
};

const char *remark_label(enum remark_kind kind);

/* Zeroed, but for its first two fields, this is empty. */
struct fleet {
	struct verdict_policy policy;
	bool verbose;

	struct fleet_host *hosts;
	char **host_names;
	size_t nr_hosts;
	struct name_set names_taken;

	struct name_set case_names, areas, events, counters;
	struct fleet_case *cases;

	struct status_counts counts;
	struct findings findings;
	struct remarks remarks[NR_REMARK_KINDS]; /* what was said of a run as a whole */
	struct name_set telling_parameters;	 /* the module parameters worth showing */
	struct group *groups;			 /* the largest first */
	size_t nr_groups;
};

/* Takes over run->host. Returns a name that no earlier host has, until fleet_finish(). */
const char *fleet_add(struct fleet *fleet, struct run_result *run, const char *path);
/* Once, after the last fleet_add(). */
void fleet_finish(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* The worst of the hosts' verdicts. */
enum verdict fleet_verdict(const struct fleet *fleet);

/* For holding one host against another. A doubt comes from noise, so here it is a pass. */
static inline enum rank host_rank(const struct fleet_host *host, size_t case_number)
{
	enum rank rank = case_number < host->nr_ranks ? host->ranks[case_number] : RANK_ABSENT;

	return rank == RANK_PASS_IN_DOUBT ? RANK_PASS : rank;
}

/* "480 passed, 2 failed, 1 gave no result", of all hosts if @list is NULL. */
char *describe_host_verdicts(const struct fleet *fleet, const struct host_list *list);

void fleet_print_text(const struct fleet *fleet, FILE *out);
/* With a test case for each host and one for each case, and not for each case of each host. */
void fleet_print_folded_junit(const struct fleet *fleet, FILE *out);

#endif
