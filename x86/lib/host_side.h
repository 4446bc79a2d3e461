/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What several tests do on the host beside a guest: count with host perf, and read sysfs. A
 * quantity is a measured number with its unit. A meter drives one of a guest's counters.
 */
#ifndef VPMU_X86_HOST_SIDE_H
#define VPMU_X86_HOST_SIDE_H

#include "vpmu.h"

/* A guest loop of this many branches is far longer than the VMM's own code around one KVM_RUN. */
#define GUEST_BRANCHES 50000

/* Opens a pinned perf event that counts this thread's own branches in ring 3, never a guest's. */
struct host_event count_host_branches(struct test_run *t);
/* False for the -1 that a pinned perf event reads when it has no hardware counter. */
bool host_event_was_scheduled(struct quantity count);

struct host_events {
	struct host_event each[MAX_GP_COUNTERS];
	unsigned int count;
};

/* Occupies every GP counter of the hardware with count_host_branches(), for this thread only. */
struct host_events occupy_host_gp_counters(struct test_run *t);
void release_host_gp_counters(struct host_events *events);

/* What @m's running counter gains between two KVM_GET_MSRS, while only the host runs. */
struct quantity count_gained_during_host_work(struct meter *m);

/* False if the file cannot be read. */
bool file_starts_with(const char *path, char first);

#endif
