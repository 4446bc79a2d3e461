/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_NEEDS_H
#define VPMU_NEEDS_H

#include "case/plan.h"

#define INTRUSIVE_REASON "it could disturb the host or another VM; --intrusive runs it"

/* Skips or fails the case if the host lacks something that it needs. */
bool check_needs(struct test_run *t, const struct planned_case *c);

#endif
