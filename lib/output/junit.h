/* SPDX-License-Identifier: GPL-2.0-only */
/* JUnit XML, with one <testsuite> for each host. */
#ifndef VPMU_JUNIT_H
#define VPMU_JUNIT_H

#include <stdio.h>

#include "output/reporter.h"

void junit_begin(FILE *out);
/* @host_name must be unique in the file: GitLab drops a case whose class and name repeat. */
void junit_add_run(FILE *out, const char *host_name, const struct run_result *run,
		   const struct reporter_options *options);
void junit_end(FILE *out);

#endif
