/* SPDX-License-Identifier: GPL-2.0-only */
/* The cases of "vpmu-check native", which check this machine's own PMU with no VM. */
#ifndef VPMU_NATIVE_TESTS_H
#define VPMU_NATIVE_TESTS_H

#include "case/plan.h"

/* Fills @plan with the selected cases. Returns the first glob that matches nothing, or NULL. */
const char *native_plan(struct plan *plan, const struct host *host,
			const struct selection *selection);

#endif
