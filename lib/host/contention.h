/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the host's own use of the PMU leaves a guest too few hardware counters. */
#ifndef VPMU_CONTENTION_H
#define VPMU_CONTENTION_H

#include "vpmu/host.h"

#define MAX_DEMAND (MAX_GP_COUNTERS + MAX_FIXED_COUNTERS)

/* The perf events that KVM needs at one time. */
struct demand {
	unsigned int count;
	unsigned int beside_watchdog; /* how many of them compete with the NMI watchdog */
	uint64_t codes[MAX_DEMAND];
};

void demand_add_event(struct demand *demand, uint64_t code);
void demand_add_fixed(struct demand *demand, struct counter c);

/* How many GP counters the host's perf can give this thread; -1 if it may not ask. */
int host_free_counters(const struct host *host);

/* The evidence, which the caller frees, or NULL. It never comes from KVM. */
char *host_find_contention(const struct host *host, const struct demand *demand);
/* The processes with perf events open, of those that this user can see; NULL if there is none. */
char *host_perf_users(void);

#endif
