/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the host's own use of the PMU leaves a guest too few hardware counters. */
#ifndef VPMU_CONTENTION_H
#define VPMU_CONTENTION_H

#include "results/judge.h"
#include "vpmu/host.h"
#include "vpmu/util.h"

#define MAX_DEMANDED_COUNTERS (MAX_GP_COUNTERS + MAX_FIXED_COUNTERS)

/* The perf events that KVM needs at one time. */
struct counter_demand {
	unsigned int count;
	unsigned int beside_watchdog; /* how many of them compete with the NMI watchdog */
	uint64_t codes[MAX_DEMANDED_COUNTERS];
};

void demand_add_event(struct counter_demand *counter_demand, uint64_t code);
void demand_add_fixed(struct counter_demand *counter_demand, struct counter c);

/* How many GP counters the host's perf can give this thread; -1 if it may not ask. */
int host_free_counters(const struct host *host);

/* The same, but where it may not ask, all but any that the NMI watchdog is known to hold. */
unsigned int host_likely_free_counters(const struct host *host);
/* Whether no CPU that this thread may use has a counter left for any event. */
bool host_holds_every_counter(const struct host *host);

/* On those of @cpus where it is worst; with none, wherever this thread runs. */
struct contention host_measure_contention(const struct host *host,
					  const struct counter_demand *counter_demand,
					  const int *cpus, size_t nr_cpus,
					  char evidence[TEXT_SIZE]);
/* The evidence that it holds a counter which @counter_demand needs, for the caller to free; or
 * NULL. */
char *host_find_contention(const struct host *host, const struct counter_demand *counter_demand);
/* On all CPUs since boot; 0 if there is no /proc. */
unsigned long host_count_nmis(void);
/* The processes with perf events open, of those that this user can see; NULL if there is none. */
char *host_perf_users(void);

#endif
