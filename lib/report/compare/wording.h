/* SPDX-License-Identifier: GPL-2.0-only */
/* What every format of a comparison says alike. The caller frees each "char *". */
#ifndef VPMU_COMPARE_WORDING_H
#define VPMU_COMPARE_WORDING_H

#include "report/compare/comparison.h"

#define SMALLER_PMU_WARNING \
	"NEW's vPMU is smaller than OLD's, so a guest that uses OLD's could not migrate there"

/* These cases changed in one way on these hosts. */
struct change_row {
	const struct change *first;
	const struct host_list *hosts;
	struct name_set cases;
};

struct change_section {
	char *title;		 /* "Regressed (18 cases on 3 hosts)" */
	bool fails;		 /* some row does */
	struct change_row *rows; /* the worst first, and then the most widespread */
	size_t nr_rows;
};

struct change_section change_section(const struct comparison *comparison, enum change_kind kind);
void change_section_free(struct change_section *section);

/* "Costlier (7)" */
char *costs_title(const struct comparison *comparison);

/* "node[1-3]", as for fold_names(). NULL for two files, where there is only one host. */
char *describe_reach(const struct comparison *comparison, const struct host_list *hosts,
		     size_t width);
/* "node1, 2026-12-29T06:07:35Z: 1291 passed, 62 known" */
char *describe_side(const struct comparison *comparison, enum side side);
/* "2 regressions, 0 cases of lost coverage, 1322 unchanged" */
char *describe_change_counts(const struct change_counts *counts);
/* Its worst gap, if any, and its counts. */
char *describe_compared_host(const struct compared_host *host);
/* The same for two files; for two folders, how many hosts had each verdict, and the totals. */
char *describe_comparison(const struct comparison *comparison);
/* How to let known issues through, or NULL if no regression is one. */
char *describe_acceptable(const struct comparison *comparison);

/* The hosts that have @verdict. The caller frees ->numbers. */
struct host_list hosts_with_verdict(const struct comparison *comparison, enum verdict verdict);
/* "passed", "not tested", ... */
const char *verdict_word(enum verdict verdict);

#endif
