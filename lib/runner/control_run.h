/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A control run puts a guest through the suite's own steps while its PMU is idle, and counts them
 * with host perf events that see only the guest. So it shows what the CPU does, whatever KVM's
 * vPMU would have made of that.
 */
#ifndef VPMU_CONTROL_RUN_H
#define VPMU_CONTROL_RUN_H

#include "results/judge.h"
#include "vpmu/test.h"

#define CONTROL_ROUNDS 6
#define SKID_SAMPLES   48

/* What keeps the suite from measuring something. Its cause is empty if nothing does. */
struct lack {
	char cause[TEXT_SIZE];
	const char *remedy; /* a literal */
};

enum control_workload {
	CONTROL_LOOP,
	CONTROL_ENTRIES,
	CONTROL_FAULTS,		 /* that the CPU raises */
	CONTROL_INJECTED_FAULTS, /* that KVM does */
	CONTROL_ROUND_TRIPS,	 /* to ring 3 and back */
	CONTROL_ROUND_TRIPS_IN_USER,
	CONTROL_ROUND_TRIPS_IN_KERNEL,
	NR_CONTROL_WORKLOADS
};

enum control_event {
	CONTROL_INSTRUCTIONS,
	CONTROL_BRANCHES,
	NR_CONTROL_EVENTS
};

/* The difference between 2N repeats of a workload and N, which cancels all that surrounds them. */
struct slope {
	int64_t excess[NR_CONTROL_EVENTS]; /* over what must retire */
	int64_t repeats, exits;
};

struct control_run {
	int cpu;
	int perf_error; /* an errno, if perf refused */
	bool had_no_counter;
	bool is_complete;
	uint64_t host_loop, host_loop_seen; /* its branches; how many a guest-only event counted */
	struct slope slopes[NR_CONTROL_WORKLOADS][CONTROL_ROUNDS];
	unsigned int skids[SKID_SAMPLES], nr_skids; /* in branches */
	unsigned int lost_pmis;
};

static inline enum event_id control_event_id(enum control_event event)
{
	return event == CONTROL_BRANCHES ? EVENT_BRANCHES : EVENT_INSTRUCTIONS;
}

static inline bool control_counts_host(const struct control_run *run)
{
	return run->host_loop_seen > run->host_loop / 2;
}

void control_run(struct test_run *t, struct control_run *run);
/*
 * A shorter control run, to see how often host perf shows @symptom. Afterwards @run says whether it
 * was complete, and if not, why; it has no slopes.
 */
struct rate control_noise(struct test_run *t, enum symptom symptom, struct control_run *run);
/* Why @run is not complete. @trouble is what else went wrong, if anything did. */
struct lack control_explain_failure(const struct control_run *run, const struct host *host,
				    const char *trouble);

#endif
