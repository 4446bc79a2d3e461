/* SPDX-License-Identifier: GPL-2.0-only */
/* JUnit XML, with one <testsuite> for each host. */
#ifndef VPMU_JUNIT_H
#define VPMU_JUNIT_H

#include <stdio.h>

#include "report/reporter.h"

void junit_begin(FILE *out);
/* @host_name must be unique in the file: GitLab drops a case whose class and name repeat. */
void junit_add_run(FILE *out, const char *host_name, const struct run_result *run,
		   const struct reporter_options *options);
void junit_end(FILE *out);

/* The parts that junit_fold.c shares. */

enum junit_outcome {
	JUNIT_PASSED,
	JUNIT_SKIPPED,
	JUNIT_ERROR,
	JUNIT_FAILURE,
	NR_JUNIT_OUTCOMES
};

enum junit_outcome junit_outcome_of(const struct case_result *c,
				    const struct verdict_policy *policy);
void junit_attribute(FILE *out, const char *name, const char *value);
/* Leaves the tag open for more attributes. */
void junit_open_suite(FILE *out, const char *name, const size_t counts[NR_JUNIT_OUTCOMES]);

#endif
