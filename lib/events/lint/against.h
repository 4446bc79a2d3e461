/* SPDX-License-Identifier: GPL-2.0-only */
/* "lint --against": the findings that a change to a table adds. */
#ifndef VPMU_EVENTS_LINT_AGAINST_H
#define VPMU_EVENTS_LINT_AGAINST_H

#include "events/findings.h"

/* Adds to @list those of @new that @old lacks, wherever in their files they have moved. */
void lint_add_difference(struct lint_findings *list, const struct lint_findings *new,
			 const struct lint_findings *old);

#endif
