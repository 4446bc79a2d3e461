/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks one CPU's counters through host perf, with no VM. The thread moves there and back. */
#ifndef VPMU_CPU_CHECK_H
#define VPMU_CPU_CHECK_H

#include "vpmu/host.h"
#include "vpmu/ops.h"
#include "vpmu/util.h"

enum pmu_defect {
	DEFECT_NONE,
	DEFECT_UNKNOWN, /* the CPU could not be checked */
	DEFECT_LOSES_EVENTS,
	DEFECT_GAINS_EVENTS,
	DEFECT_NO_PMI,
};

struct cpu_check {
	int cpu;
	enum pmu_defect defect;
	int error;		  /* the errno behind DEFECT_UNKNOWN */
	int64_t shortfall;	  /* the expected count, less the observed */
	char cause[TEXT_SIZE];	  /* "Counter gp3 of CPU 1 loses events" */
	char evidence[TEXT_SIZE]; /* the figures behind ->cause */
};

/* Checks every free counter, and the PMI. */
struct cpu_check check_cpu(const struct host *host, int cpu);
/* Checks every free GP counter, on a loop with @branches branches. */
struct cpu_check check_cpu_branches(const struct host *host, int cpu, uint64_t branches);
/* Counts perf's raw event @config in a loop of @op. Returns false if perf will not count it. */
bool count_loop_on_cpu(int cpu, uint64_t config, const struct op *op, uint64_t iterations,
		       uint64_t *count);

#endif
