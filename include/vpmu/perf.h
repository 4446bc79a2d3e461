/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's own use of the PMU, for the calling thread alone. */
#ifndef VPMU_PERF_H
#define VPMU_PERF_H

#include "vpmu/pmu.h"

#define PERF_REMEDY "run as root, or set kernel.perf_event_paranoid to 2 or less"

struct perf_event_attr;

/* Fills in the size. These give -1 on error. */
int perf_open(struct perf_event_attr *attr);
/* Counts the raw event @code in the thread's ring 3, pinned, and never in a guest. */
int perf_open_pinned(uint64_t code);
/* False if the event did not get a hardware counter. */
bool perf_read(int fd, uint64_t *count);

/* The raw event by which perf knows what a fixed counter counts. */
uint64_t perf_fixed_code(struct counter c);
/* The type of the perf PMU of that name, such as "msr"; -1 if there is none. */
int perf_pmu_type(const char *name);

#endif
