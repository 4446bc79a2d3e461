/* SPDX-License-Identifier: GPL-2.0-only */
/* Shows a run on stdout while it happens, in one of the output formats. */
#ifndef VPMU_REPORTER_H
#define VPMU_REPORTER_H

#include "report/console.h"
#include "util/names.h"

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

/* Set the first two members and zero the rest. */
struct reporter {
	struct reporter_options options;
	const struct run_result *run; /* at first, it needs no cases */
	struct name_set ktap_names;
	size_t nr_done, nr_failed;
	double progress_drawn_at;
	int error; /* the negative errno of the first write that failed, or 0 */
};

/* Each of these flushes. The caller ignores SIGPIPE if it wants ->error to show a closed pipe. */
void reporter_begin(struct reporter *reporter);
/* Once for each finished case, in the order of the plan, after known_issues_apply(). */
void reporter_case(struct reporter *reporter, const struct case_result *c);
/* Call this after an interruption too. ->run holds every reported case. Returns ->error. */
int reporter_end(struct reporter *reporter);

/* All three steps, for a run that is already over. Returns ->error. */
int reporter_replay(const struct reporter_options *options, const struct run_result *run);

#endif
