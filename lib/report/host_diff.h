/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds how two hosts differ. Each function returns a list of struct host_difference. */
#ifndef VPMU_REPORT_HOST_DIFF_H
#define VPMU_REPORT_HOST_DIFF_H

#include "report/list.h"
#include "results/result.h"

struct host_difference {
	const char *what, *before, *after;
};

/* Is @setting a parameter of kvm, kvm_intel or kvm_amd, as opposed to a sysctl? */
bool is_module_parameter(const struct host_setting *setting);
/* Compares everything but the hosts' names. */
struct list diff_hosts(const struct host_summary *before, const struct host_summary *after);
/* Gives only the PMU features that a guest of @before would lose by migrating to @after. */
struct list diff_guest_pmus(const struct host_summary *before, const struct host_summary *after);

#endif
