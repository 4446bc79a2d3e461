/* SPDX-License-Identifier: GPL-2.0-only */
/* Findings as blocks that open to show their evidence. */
#ifndef VPMU_HTML_FINDINGS_H
#define VPMU_HTML_FINDINGS_H

#include "report/findings.h"
#include "report/html/markup.h"

/* Shows one finding, or stands for the rest of a test's many. Block N has the id "fN". */
struct html_block {
	const struct finding *first;
	size_t count;
};

struct html_findings {
	const struct findings *findings;
	char *const *host_names; /* NULL where there is only one host to speak of */
	struct verdict_policy policy;
	bool verbose;

	struct html_block *blocks; /* the caller frees these */
	size_t nr_blocks;
};

void html_plan_blocks(struct html_findings *list);
/* RANK_FAIL is all that is wrong, in the open. Any other is under a line that sums it up. */
void html_shelf(FILE *out, const struct html_findings *list, enum rank shelf);
/* "kvm: 9 failures; cpu: 1 failure", over what is wrong. Empty if none of that has a blame. */
char *describe_blames(const struct html_findings *list);

#endif
