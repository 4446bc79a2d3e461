/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out how many extra events this CPU counts at each VM entry, exception and far branch, and
 * its skid. The input is a control run, in which host perf counted a guest with no vPMU.
 */
#ifndef VPMU_COUNTING_BIAS_H
#define VPMU_COUNTING_BIAS_H

#include "runner/control_run.h"

enum control_finding {
	CONTROL_DID_NOT_RUN,
	CONTROL_IS_SOUND,
	CONTROL_MISCOUNTS,   /* perf's count of even a plain loop is wrong */
	CONTROL_COUNTS_HOST, /* each VM entry adds so much that it must be the host's work */
	CONTROL_EXCEEDS_CAP, /* some bias is over MAX_OVERCOUNT, and so is cut down to that */
	CONTROL_GETS_NO_PMI,
};

struct measured_cpu {
	struct counting_bias biases;
	enum control_finding finding;
	char detail[TEXT_SIZE]; /* describes a bad ->finding, after the words "host perf " */
	/* The median of what was seen, before any margin or cap. For skid, the greatest. */
	int64_t seen[NR_ERRATUM_KINDS][NR_CONTROL_EVENTS];
	char disagreement[TEXT_SIZE]; /* how the result differs from the suite's table of errata */
};

/* @run must be complete. */
void bias_from_control_run(struct measured_cpu *measured, const struct control_run *run,
			   const struct cpu_model *cpu);

#endif
