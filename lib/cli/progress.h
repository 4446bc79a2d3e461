/* SPDX-License-Identifier: GPL-2.0-only */
/* A session under way, and what becomes of each verdict: known issues, blame, and output. */
#ifndef VPMU_CLI_PROGRESS_H
#define VPMU_CLI_PROGRESS_H

#include "cli/session.h"
#include "diagnose/blame.h"

struct progress {
	const struct session *session;
	struct preflight preflight;
	struct run_result run;
	struct reporter *reporter;
	int write_error; /* a negative errno */
	bool failed_fast, soak_was_interrupted;
};

void progress_note_write(struct progress *progress, int error);

void progress_apply_known_issues(const struct progress *progress, struct case_result *result);
/* Takes over the strings of @result. */
void progress_report(struct progress *progress, struct case_result *result);
bool progress_may_go_on(struct progress *progress, const struct case_result *result);

/* All four steps, as a case_done_fn. @c is NULL for a verdict that needed no guest. */
bool progress_take_case(const struct planned_case *c, struct case_result *result, void *context);

#endif
