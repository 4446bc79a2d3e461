// SPDX-License-Identifier: GPL-2.0-only
#include "cli/progress.h"

void progress_note_write(struct progress *progress, int error)
{
	progress->write_error = progress->write_error ?: error;
}

void progress_apply_known_issues(const struct progress *progress, struct case_result *result)
{
	known_issues_apply(&progress->session->args->known, &progress->run.host, result);
}

void progress_report(struct progress *progress, struct case_result *result)
{
	result->command = xstrdup(progress->session->report.rerun_command);
	run_result_add_case(&progress->run, result);
	if (!progress->write_error)
		progress_note_write(progress, reporter_case(progress->reporter, result));
}

bool progress_may_go_on(struct progress *progress, const struct case_result *result)
{
	const struct session *session = progress->session;

	progress->failed_fast =
		session->runner.cases.fail_fast && case_is_failure(result, &session->report.policy);
	return !progress->failed_fast && !progress->write_error;
}

bool progress_take_case(const struct planned_case *c, struct case_result *result, void *context)
{
	struct progress *progress = context;

	/* Which later cases had finished by then is a matter of chance. */
	if (progress->failed_fast) {
		case_result_free(result);
		return false;
	}
	progress_apply_known_issues(progress, result);
	if (c)
		blame_case(&progress->preflight, c, result);
	progress_report(progress, result);
	return progress_may_go_on(progress, result);
}
