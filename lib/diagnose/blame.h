/* SPDX-License-Identifier: GPL-2.0-only */
/* Says whether KVM, the CPU or the host caused a failure. No evidence comes through a vPMU. */
#ifndef VPMU_BLAME_H
#define VPMU_BLAME_H

#include "case/plan.h"
#include "diagnose/preflight.h"

/* Sets ->blame, ->evidence and ->cause in @result, unless it did not fail or has them already. */
void blame_case(struct preflight *preflight, const struct planned_case *c,
		struct case_result *result);

#endif
