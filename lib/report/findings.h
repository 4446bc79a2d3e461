/* SPDX-License-Identifier: GPL-2.0-only */
/* Folds the cases that did not simply pass, so that each cause shows once. */
#ifndef VPMU_FINDINGS_H
#define VPMU_FINDINGS_H

#include "results/judge.h"
#include "util/names.h"

/* Each of these cases came out like this on each of these hosts. */
struct finding {
	struct case_result example; /* the first of them */
	char **cases;
	size_t nr_cases;
	size_t *hosts; /* as given to findings_add() */
	size_t nr_hosts;
	size_t test; /* findings with the same label about one test or one cause share this number
		      */
};

/* Zeroed, this is empty. */
struct findings {
	struct finding *items;
	size_t count;
	struct name_set keys;
};

/* Anything but a sure pass. With @verbose, one that has a discarded failure or a trace too. */
bool case_is_finding(const struct case_result *c, bool verbose);
/* It did not run, and the cause of that is said once for the whole of @run. */
bool is_ruled_out(const struct run_result *run, const struct case_result *c);
/* case_label(), or DOUBT or RETRY for such a pass. */
const char *finding_label(const struct case_result *c);

/* Add one host's cases before the next host's. */
void findings_add(struct findings *findings, const struct case_result *c, size_t host);
/* Once, after the last findings_add(): merges sibling cases, and puts the worst first. */
void findings_fold(struct findings *findings);
/* How many findings from @first on are about its test. */
size_t findings_of_test(const struct findings *findings, size_t first);
/* Adds every case and host of @count findings to the sets. @host_names may be NULL. */
void findings_gather(const struct finding *findings, size_t count, char *const *host_names,
		     struct name_set *cases, struct name_set *hosts);
/* describe_next_steps() of the first failure that has any, or NULL. */
char *findings_next_steps(const struct findings *findings, const struct verdict_policy *policy,
			  const char *rerun_command);
/* A sentence on the known issues that let a guest see the host's data, or NULL. */
char *findings_leaks(const struct findings *findings);
void findings_free(struct findings *findings);

#endif
