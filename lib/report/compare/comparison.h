/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What changed from one result to another, on one host or on many. It keeps no result: what is the
 * same on several hosts is kept once, with their numbers.
 */
#ifndef VPMU_COMPARISON_H
#define VPMU_COMPARISON_H

#include <stdio.h>

#include "report/compare/change.h"
#include "report/compare/costs.h"
#include "report/compare/host_diff.h"
#include "report/compare/remarks.h"
#include "report/findings.h"
#include "results/known.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	NR_SIDES
};

static inline const char *side_name(enum side side)
{
	return side == SIDE_OLD ? "OLD" : "NEW";
}

/* Which regressions to let through. */
struct acceptance {
	bool any_known; /* all that NEW itself marks as known */
	struct known_issues listed;
};

struct change {
	char *name, *text;     /* of the case; describe_change() */
	const char *old, *new; /* the statuses; NULL where the result lacks the case */
	char *source, *check;  /* of NEW's failure */
	bool fails;	       /* it got worse, or it is no longer tested */
};

/* In each of these, item N happened on the hosts in seen.hosts[N]. */
struct changes {
	struct remarks seen;
	struct change *items;
};

struct host_changes {
	struct remarks seen;
	struct host_difference *items;
};

struct cost_changes {
	struct remarks seen;
	struct grown_cost *items; /* each from the host on which it grew most */
};

struct change_counts {
	size_t regressions, lost; /* either makes the comparison fail */
	size_t accepted, costlier;
	size_t acceptable; /* the regressions that --accept-known would let through */
	size_t unchanged;
	size_t still_wrong, still_not_run; /* among the unchanged; a skip is neither */
};

struct compared_host {
	enum verdict verdict;
	struct change_counts counts;
	char *gap; /* the worst of its gaps, or NULL */
};

/* Zeroed, but for its first two fields, this is empty. */
struct comparison {
	const struct acceptance *acceptance;
	const char *folders[NR_SIDES]; /* NULL for two files */

	struct compared_host *hosts;
	char **host_names;
	size_t nr_hosts;
	struct side_totals {
		char *first; /* the host and time of the first result */
		size_t nr_results;
		struct status_counts counts;
	} sides[NR_SIDES];

	struct remarks gaps;	 /* why a result, as a whole, cannot pass a gate */
	struct remarks warnings; /* about two results as a pair; they change no verdict */
	struct host_changes differences, guest_losses;
	struct changes changes[NR_CHANGE_KINDS];
	struct findings regressions; /* NEW's evidence for all that got worse and is not accepted */
	struct cost_changes costs;
	struct name_set judged; /* the cases that gave a verdict in NEW, on any host */
	struct change_counts counts;
};

/* A side with no result is one whose ->absent says why. */
void comparison_add(struct comparison *comparison, const char *host_name,
		    const struct run_result *old, const struct run_result *new);
/* Once, after the last comparison_add(). */
void comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* The worst of the hosts' verdicts. */
enum verdict comparison_verdict(const struct comparison *comparison);

static inline bool compares_folders(const struct comparison *comparison)
{
	return comparison->folders[SIDE_OLD];
}

void comparison_print_text(const struct comparison *comparison, bool verbose, FILE *out);
void comparison_print_json(const struct comparison *comparison, FILE *out);
void comparison_print_junit(const struct comparison *comparison, bool verbose, FILE *out);

#endif
