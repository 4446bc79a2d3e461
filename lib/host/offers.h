/* SPDX-License-Identifier: GPL-2.0-only */
/* What this host's KVM offers guests beyond plain counters: LBRs, PEBS, and untested features. */
#ifndef VPMU_HOST_OFFERS_H
#define VPMU_HOST_OFFERS_H

#include "vpmu/host.h"

/* The newest formats in IA32_PERF_CAPABILITIES that the tests understand. */
#define LAST_LBR_FORMAT	 7
#define LAST_PEBS_FORMAT 6

struct offer {
	bool is_offered;
	const char *text; /* on what conditions a guest can have the feature, or why it cannot */
};

struct offer host_lbr_offer(const struct host *host);
struct offer host_pebs_offer(const struct host *host);

/* True if KVM offers PEBS, but perf turns it off at each VM entry; see intel_guest_get_msrs(). */
bool host_keeps_pebs_off(const struct host *host);
/*
 * True if KVM offers LBRs but is itself L1. It has LBRs off between two runs of its guest, so L0's
 * KVM may free its LBR event and lose the guest's records.
 */
bool host_may_lose_lbrs(const struct host *host);

/* Returns a notice, which the caller frees, of what KVM offers and no test covers; or NULL. */
char *host_describe_untested(const struct host *host);

#endif
