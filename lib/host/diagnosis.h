/* SPDX-License-Identifier: GPL-2.0-only */
/* Why guests on a host cannot have a PMU. */
#ifndef VPMU_DIAGNOSIS_H
#define VPMU_DIAGNOSIS_H

#include "vpmu/host.h"

struct obstacle {
	const char *id;	  /* for scripts */
	bool in_hardware; /* no change to this host's software would remove it */
	const char *cause, *remedy;
};

#define TRY_THE_LAB "'make check TARGET=lab' tests KVM on an emulated PMU instead."

/* Whether KVM works here, but cannot or must not give guests a PMU. That has a contract too. */
bool host_has_kvm_without_pmu(const struct host *host);

/* The most basic one, or NULL if there is something to test. */
const struct obstacle *host_find_obstacle(const struct host *host);

#endif
