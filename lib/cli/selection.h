/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the globs on the command line into a plan: the list of cases to run. */
#ifndef VPMU_CLI_SELECTION_H
#define VPMU_CLI_SELECTION_H

#include "case/plan.h"
#include "cli/options.h"

/* The advice for a glob that matched nothing: use --cpus if it ends in ".cpuN", or else @usual. */
const char *advice_on_glob(const char *glob, const char *usual);
/*
 * Plans the cases that the operands select, on each of --cpus, less those of --exclude. If a glob
 * matches nothing or no case is left, it prints an error, frees @plan and returns false.
 */
bool select_cases(const struct arguments *args, struct plan *plan, const struct host *host);

#endif
