/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of failures that are understood. docs/using/formats.md gives their keys. */
#ifndef VPMU_KNOWN_H
#define VPMU_KNOWN_H

#include <stdbool.h>

#include "results/result.h"

/* In a known case's reason, this parts the entry's own reason from the commit that fixed it. */
#define KNOWN_FIX_PREFIX "\nFix: "

/* Zeroed, this is an empty list. */
struct known_issues {
	struct known_issue *entries;
	size_t nr_entries;
};

/* On failure these add nothing and set *error, which the caller frees. */
bool known_issues_add_file(struct known_issues *list, const char *path, char **error);
/* @origin stands for the file's name in messages, such as "the built-in list". */
bool known_issues_add_text(struct known_issues *list, const char *origin, const char *json,
			   char **error);

/* Says that the entries from @first on are the suite's own, which are all about bugs of KVM. */
void known_issues_mark_built_in(struct known_issues *list, size_t first);

bool known_issues_describe(const struct known_issues *list, const struct host_summary *host,
			   const struct case_result *c);
/* Turns a failure that an entry describes into STATUS_KNOWN, with the entry's title and reason. */
void known_issues_apply(const struct known_issues *list, const struct host_summary *host,
			struct case_result *c);

/* Does fnmatch(@glob, name, 0) accept a case of this host, selected or not? */
typedef bool case_exists_fn(const char *glob, void *context);

/* Adds a notice to @run for each entry about this host whose cases passed or do not exist. */
void known_issues_review(const struct known_issues *list, struct run_result *run,
			 case_exists_fn *case_exists, void *context);

void known_issues_free(struct known_issues *list);

#endif
