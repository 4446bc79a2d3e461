/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts one event of a table over the workload, in ring 3 of a guest or of the host. */
#ifndef VPMU_SWEEP_PROBE_H
#define VPMU_SWEEP_PROBE_H

#include "events/sweep/workload.h"
#include "events/table.h"

#define SHORT_WORKLOAD 2048 /* iterations */
#define LONG_WORKLOAD  8192

struct probe {
	struct test_run *t;
	struct guest *guest;
	struct counter counter;
	uint64_t code; /* the event's selector, and perf's raw config */
};

struct guest_count {
	uint64_t count;
	uint64_t extra_exits; /* such as host interrupts */
};

static inline struct quantity in_events(uint64_t count)
{
	return quantity_in(QUANTITY(count), "events");
}

/* Programs @event in a new guest. If that cannot be done, gives the verdict and returns false. */
bool probe_start(struct probe *p, struct test_run *t, const struct table_event *event);
/* Each round has other random branches, or a predictor would learn them. */
struct workload probe_workload(const struct probe *p, uint64_t iterations, unsigned int round);

struct guest_count probe_guest(struct probe *p, struct workload workload);
/* Where the host's perf gives no count, this gives the verdict and returns false. */
bool probe_host(struct probe *p, struct workload workload, uint64_t *count);
/* Blocks the case and returns true if the host's own users leave no counter for the event. */
bool probe_is_starved(struct probe *p);

#endif
