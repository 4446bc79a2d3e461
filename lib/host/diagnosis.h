/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds why guests on a host cannot have a PMU, and what the user can do about it. */
#ifndef VPMU_DIAGNOSIS_H
#define VPMU_DIAGNOSIS_H

#include "vpmu/host.h"

struct obstacle {
	const char *id;	  /* a stable name, for scripts */
	bool in_hardware; /* no change to this host's software would remove the obstacle */
	const char *cause, *remedy;
};

#define TRY_THE_LAB "'make check TARGET=lab' tests KVM on an emulated PMU instead."

/* Returns the most basic obstacle, or NULL if guests should have a PMU. */
const struct obstacle *host_find_obstacle(const struct host *host);
/*
 * Returns whether KVM works here but cannot or must not give guests a PMU. Some tests check that
 * such a KVM really hides the PMU.
 */
bool host_has_kvm_without_pmu(const struct host *host);

#endif
