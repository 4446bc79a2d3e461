/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lists of known issues. Each entry describes a failure that is already understood, and gives a
 * case that fails in that way the status "known". docs/using/formats.md has the files' format.
 */
#ifndef VPMU_KNOWN_H
#define VPMU_KNOWN_H

#include "results/result.h"

/* A zeroed struct is an empty list. */
struct known_issues {
	struct known_issue *entries;
	size_t nr_entries;
};

/* On failure these two add nothing and set *error, which the caller frees. */
bool known_issues_add_file(struct known_issues *list, const char *path, char **error);
/* @origin stands for the file's name in messages, such as "the built-in list". */
bool known_issues_add_text(struct known_issues *list, const char *origin, const char *json,
			   char **error);
/* Marks the entries from index @first on as the suite's own, which are all about bugs in KVM. */
void known_issues_mark_built_in(struct known_issues *list, size_t first);
void known_issues_free(struct known_issues *list);

/* Returns whether an entry matches the failure @c on @host. */
bool known_issues_match(const struct known_issues *list, const struct host_summary *host,
			const struct case_result *c);
/* If an entry matches the failure @c, gives @c STATUS_KNOWN and the entry's title and reason. */
void known_issues_apply(const struct known_issues *list, const struct host_summary *host,
			struct case_result *c);

/* Returns whether @glob matches the name of any case on this host, selected or not. */
typedef bool case_exists_fn(const char *glob, void *context);

/*
 * Adds a notice to @run for each entry that applies to its host, but whose cases passed, failed in
 * another way or do not exist.
 */
void known_issues_review(const struct known_issues *list, struct run_result *run,
			 case_exists_fn *case_exists, void *context);

#endif
