/* SPDX-License-Identifier: GPL-2.0-only */
/* Findings as text, for one host or many. */
#ifndef VPMU_FINDINGS_TEXT_H
#define VPMU_FINDINGS_TEXT_H

#include "output/console.h"
#include "output/findings.h"

/* Where a finding's details start, below its label. */
#define DETAIL_COLUMN 6
/* How much of a folded list of names to show, unless verbose. */
#define NAMES_WIDTH 160

struct findings_style {
	bool verbose; /* abridge nothing */
	const char *rerun_command;
	char *const *host_names; /* NULL for a single host */
};

/* Starts each block with an empty line. */
void findings_print(const struct console *console, const struct findings *findings,
		    const struct findings_style *style);

/* "node[1-3,7]" */
char *fold_hosts(char *const *host_names, const size_t *hosts, size_t count, size_t width);

#endif
