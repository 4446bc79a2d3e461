/* SPDX-License-Identifier: GPL-2.0-only */
/* Examines one CPU's counters through host perf, with no VM. */
#ifndef VPMU_EXAM_H
#define VPMU_EXAM_H

#include "vpmu/host.h"
#include "vpmu/ops.h"

enum flaw {
	FLAW_NONE,
	FLAW_NOT_EXAMINED, /* perf refused */
	FLAW_LOSES_EVENTS,
	FLAW_GAINS_EVENTS,
	FLAW_NO_PMI,
};

struct exam {
	int cpu;
	enum flaw flaw;
	int error; /* if it was not examined */
	struct counter
		counter; /* the physical one; its bit is NR_COUNTER_BITS if that is not known */
	enum event_id event;
	uint64_t expected, observed;
};

/* Each of these runs on a thread of its own, so that the caller stays on whichever CPUs it has. */

/* Every free counter, and the PMI. */
struct exam examine_cpu(const struct host *host, int cpu);
/* Every free counter, on a loop with @branches branches. */
struct exam examine_branches(const struct host *host, int cpu, uint64_t branches);
/* What perf's raw event @config counts in a loop of @op. False if perf will not count it. */
bool examine_loop(int cpu, uint64_t config, const struct op *op, uint64_t iterations,
		  uint64_t *count);

/* "Counter gp3 of CPU 1 loses events", and the figures behind that. The caller frees them. */
char *exam_cause(const struct exam *exam);
char *exam_evidence(const struct exam *exam);

#endif
