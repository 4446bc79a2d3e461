/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A control run is the control of an experiment. A guest runs known code and leaves its PMU alone,
 * while guest-only perf events on the host count it. That shows what the CPU does with no vPMU.
 */
#ifndef VPMU_CONTROL_RUN_H
#define VPMU_CONTROL_RUN_H

#include "runner/runner.h"

#define CONTROL_ROUNDS 6 /* measurements of each workload */
#define SKID_SAMPLES   48

enum control_workload {
	CONTROL_LOOP,
	CONTROL_ENTRIES,		/* VM entries, each after a CPUID */
	CONTROL_FAULTS,			/* exceptions that the CPU raises */
	CONTROL_INJECTED_FAULTS,	/* exceptions that KVM injects */
	CONTROL_RING3_VISITS,		/* from ring 0 to ring 3 and back */
	CONTROL_RING3_VISITS_IN_USER,	/* with only ring 3 counted */
	CONTROL_RING3_VISITS_IN_KERNEL, /* with only ring 0 counted */
	NR_CONTROL_WORKLOADS
};

enum control_event {
	CONTROL_INSTRUCTIONS,
	CONTROL_BRANCHES,
	NR_CONTROL_EVENTS
};

/* What perf counted beyond what must retire, in ->repeats of a workload that had ->exits. */
struct excess {
	int64_t counts[NR_CONTROL_EVENTS];
	int64_t repeats, exits;
};

struct control_run {
	bool is_complete;
	int cpu;
	int perf_error;	     /* an errno, if perf_event_open() failed */
	bool had_no_counter; /* perf could not schedule an event */
	/* If perf ignores "guest only": how many branches it saw in a loop on the host. Else 0. */
	uint64_t host_branches_seen;
	struct excess excess[NR_CONTROL_WORKLOADS][CONTROL_ROUNDS];
	int64_t skids[SKID_SAMPLES]; /* in branches */
	unsigned int nr_skids, lost_pmis;

	enum symptom symptom; /* for control_run_for_noise() to look for, such as a late PMI */
	struct rate noise;    /* how often it came, in how many instructions, PMIs or loops */
};

#define CONTROL_HOST_LOOP_LENGTH 10000

static inline enum event_id control_event_id(enum control_event event)
{
	return event == CONTROL_BRANCHES ? EVENT_BRANCHES : EVENT_INSTRUCTIONS;
}

/* Each is the body of a case whose @t->args.row points to the struct control_run to fill in. */
void control_run_for_bias(struct test_run *t);
void control_run_for_noise(struct test_run *t);

/* Says why @run is not complete. @trouble is how its case failed, or NULL. */
struct missing_evidence control_run_explain_failure(const struct control_run *run,
						    const struct host *host, const char *trouble);

#endif
