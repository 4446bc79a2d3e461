/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens and reads host perf events that count only the calling thread. */
#ifndef VPMU_PERF_H
#define VPMU_PERF_H

#include "vpmu/pmu.h"

#define PERF_REMEDY "run as root, or set kernel.perf_event_paranoid to 2 or less"

struct perf_event_attr;

/* Sets @attr->size and calls perf_event_open(). Returns the descriptor, or -1. */
int perf_open(struct perf_event_attr *attr);
/* Opens a pinned event that counts the raw event @code in ring 3, and never in a guest. */
int perf_open_pinned(uint64_t code);
/* Returns false if the event did not get a hardware counter. */
bool perf_read(int fd, uint64_t *count);

/* The raw event by which perf knows what a fixed counter counts. */
uint64_t perf_fixed_code(struct counter c);
/* The type of the perf PMU of that name, such as "msr"; -1 if there is none. */
int perf_pmu_type(const char *name);

#endif
