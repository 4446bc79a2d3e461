/* SPDX-License-Identifier: GPL-2.0-only */
/* How two hosts differ. */
#ifndef VPMU_HOST_DIFF_H
#define VPMU_HOST_DIFF_H

#include "results/result.h"

struct host_diff {
	struct host_difference {
		char *what, *before, *after;
	} * items;
	size_t count;
};

/* Of kvm, kvm_intel or kvm_amd, as opposed to a sysctl. */
bool is_module_parameter(const struct host_setting *setting);

/* Everything but the name. */
struct host_diff diff_hosts(const struct host_summary *before, const struct host_summary *after);
/* Only what a guest of @before would lose by migrating to @after. */
struct host_diff diff_guest_losses(const struct host_summary *before,
				   const struct host_summary *after);
void host_diff_free(struct host_diff *diff);

#endif
