/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing cases on the command line. */
#ifndef VPMU_CLI_SELECTION_H
#define VPMU_CLI_SELECTION_H

#include "case/plan.h"
#include "util/names.h"

/* What to say after a glob that matches nothing. */
const char *advice_on_glob(const char *glob, const char *usual);
/* plan_select(), with a complaint about a glob that matches nothing. */
bool select_cases(const char *command, struct plan *plan, const struct host *host,
		  const struct selection *selection);
/* Drops what @globs select. It complains, and frees @plan, if one is a typo or nothing is left. */
bool exclude_cases(const char *command, struct plan *plan, const struct host *host,
		   const struct name_set *globs);

#endif
