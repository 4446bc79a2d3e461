/* SPDX-License-Identifier: GPL-2.0-only */
/* Findings as text, for one host or many. */
#ifndef VPMU_FINDINGS_TEXT_H
#define VPMU_FINDINGS_TEXT_H

#include "report/console.h"
#include "report/findings.h"

/* Where a finding's details start, below its label. */
#define DETAIL_COLUMN 6
/* How much of a folded list of names to show, unless verbose. */
#define NAMES_WIDTH 160

struct findings_style {
	bool verbose;		      /* abridge nothing */
	struct verdict_policy policy; /* a known issue takes one line, unless it is a failure */
	const char *rerun_command;
	char *const *host_names; /* NULL for a single host */
};

/* The findings that need attention, each after an empty line, and one hint. False if none does. */
bool findings_print_blocks(const struct console *console, const struct findings *findings,
			   const struct findings_style *style);
/* The others, at a line for each cause, after an empty line if @set_apart. */
void findings_print_digest(const struct console *console, const struct findings *findings,
			   const struct findings_style *style, bool set_apart);

/* "node[1-3,7]" */
char *fold_hosts(char *const *host_names, const size_t *hosts, size_t count, size_t width);

#endif
