/* SPDX-License-Identifier: GPL-2.0-only */
/* The code that a sweep measures. The host and the guest run the same bytes. */
#ifndef VPMU_SWEEP_WORKLOAD_H
#define VPMU_SWEEP_WORKLOAD_H

#include "vpmu.h"

/* The same seed takes the same branches. */
struct workload {
	uint64_t iterations;
	uint32_t seed;
};

/* Call once for each guest, in ring 0. */
void workload_prepare_guest(struct guest *g);
/* Queues the workload, in whichever ring the guest is in. */
void workload_queue(struct guest *g, struct workload workload);
void workload_run_on_host(struct workload workload);

#endif
