/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_CLI_SELECTION_H
#define VPMU_CLI_SELECTION_H

#include "plan/plan.h"

/* plan_select(), with a complaint about a glob that matches nothing. */
bool select_cases(const char *command, struct plan *plan, const struct host *host,
		  const struct selection *selection);

#endif
