/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * KVM backs each guest counter with a host perf event. These functions find whether the host keeps
 * such events from counting: by holding the hardware counters itself, or by throttling overflows.
 */
#ifndef VPMU_CONTENTION_H
#define VPMU_CONTENTION_H

#include "results/judge.h"
#include "vpmu/host.h"
#include "vpmu/util.h"

#define MAX_DEMANDED_COUNTERS (MAX_GP_COUNTERS + MAX_FIXED_COUNTERS)

/* The perf events that KVM needs at one time for a case's counters. */
struct counter_demand {
	unsigned int count;
	unsigned int nr_competing_with_watchdog; /* for a counter that the NMI watchdog takes */
	uint64_t codes[MAX_DEMANDED_COUNTERS];
};

void demand_add_event(struct counter_demand *demand, uint64_t code);
void demand_add_fixed(struct counter_demand *demand, struct counter c);

/* Returns how many GP counters perf can give this thread, or -1 if this user may not use perf. */
int host_free_counters(const struct host *host);
/* Like host_free_counters(), but without perf it assumes that only the watchdog holds one. */
unsigned int host_likely_free_counters(const struct host *host);
/* Returns whether no CPU that this thread may use has a counter left for any event. */
bool host_holds_every_counter(const struct host *host);

/*
 * Tries to schedule @demand on each of @cpus, or with none on the current CPU, and returns the
 * worst outcome. If the host holds a counter that @demand needs, @evidence says so in a sentence.
 */
struct contention host_measure_contention(const struct host *host,
					  const struct counter_demand *demand, const int *cpus,
					  size_t nr_cpus, char evidence[TEXT_SIZE]);

/* Returns the number of NMIs on all CPUs since boot, or 0 if there is no /proc. */
unsigned long host_count_nmis(void);
/* Names the processes with perf events open that this user can see, or returns NULL. Free it. */
char *host_perf_users(void);

/*
 * These read (0 on failure) and write (as root) kernel.perf_event_max_sample_rate. Perf throttles
 * an event that overflows more often, and lowers the rate whenever its NMI handler has been slow.
 */
unsigned long perf_sample_rate(void);
bool perf_set_sample_rate(unsigned long rate);
/* Returns whether perf stops an event that overflows @overflows times between two timer ticks. */
bool perf_throttles(unsigned long overflows);

#endif
