/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be said of an operator's list from the table alone. */
#ifndef VPMU_SWEEP_LIST_CHECK_H
#define VPMU_SWEEP_LIST_CHECK_H

#include "events/sweep/kvm_list.h"
#include "results/result.h"

/* Adds to @verdicts a case for the list's size, and one for each entry. */
void check_list(const struct kvm_list *list, struct run_result *verdicts);

#endif
