/* SPDX-License-Identifier: GPL-2.0-only */
/* Perf events for steps that run in this thread. The thread must be tied to one CPU. */
#ifndef VPMU_NATIVE_EVENTS_H
#define VPMU_NATIVE_EVENTS_H

#include <linux/perf_event.h>

#include "host/diagnosis.h"

struct native_event {
	int fd;
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
};

/* Counts ring 3, pinned, from native_start() on. A @period of 0 takes no samples. Sets errno. */
bool native_event_open(struct native_event *event, uint64_t config, uint64_t period);
/* Maps its control page, and a page for samples. Sets errno. */
bool native_event_map(struct native_event *event);
void native_event_close(struct native_event *event);

/* The samples so far, and how many of them have an instruction pointer from @start up to @end. */
unsigned int native_event_samples(const struct native_event *event, const char *start,
				  const char *end, unsigned int *inside);

bool is_on_atom_core(void);

/* Why this process cannot count here, or NULL. */
const struct obstacle *native_find_obstacle(const struct host *host);

#endif
