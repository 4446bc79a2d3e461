/* SPDX-License-Identifier: GPL-2.0-only */
/* Shows a run while it happens, in one of the output formats. */
#ifndef VPMU_REPORTER_H
#define VPMU_REPORTER_H

#include <stdbool.h>
#include <stdio.h>

#include "results/judge.h"
#include "results/result.h"

enum report_format {
	FORMAT_TEXT,
	FORMAT_KTAP,
	FORMAT_JSON,
	FORMAT_JUNIT,
	FORMAT_HTML, /* only for saved results */
};

struct reporter_options {
	enum report_format format;
	bool verbose;	  /* show every case, with its measurements */
	bool brief_notes; /* leave out the NOTE line, which gives the commonest remark on a pass */
	bool is_native;	  /* the cases are about this machine's own PMU, not a guest's */
	struct verdict_policy policy; /* so that the output agrees with the exit status */
	const char *rerun_command;    /* what precedes a case's name; NULL: "vpmu-check run" */
};

struct reporter *reporter_create(const struct reporter_options *options, FILE *out);
void reporter_free(struct reporter *reporter);

/*
 * Each of these flushes, and returns 0 or the negative errno of the first write that failed. The
 * caller ignores SIGPIPE if it wants to hear of a closed pipe.
 */

/* Needs only the host, the version, ->untestable and ->remedy of @run. */
int reporter_begin(struct reporter *reporter, const struct run_result *run, size_t nr_planned);
/* Once for each finished case, in the order of the plan, after known_issues_apply(). */
int reporter_case(struct reporter *reporter, const struct case_result *c);
/* @run holds every case that was reported. Call this after an interruption too. */
int reporter_end(struct reporter *reporter, const struct run_result *run);

/* All three steps, for a run that is already over. */
int reporter_replay(const struct reporter_options *options, const struct run_result *run,
		    FILE *out);

#endif
