/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a control run's counts into what the bounds allow this CPU. It needs no VM. */
#ifndef VPMU_COUNTING_BIAS_H
#define VPMU_COUNTING_BIAS_H

#include "runner/control_run.h"

/* What host perf's own counts in a guest showed. */
enum control_finding {
	CONTROL_DID_NOT_RUN,
	CONTROL_IS_SOUND,
	CONTROL_MISCOUNTS,   /* even in a plain loop */
	CONTROL_COUNTS_HOST, /* an entry adds too much to be an erratum's */
	CONTROL_EXCEEDS_CAP, /* a term is more than the bounds will allow */
	CONTROL_GETS_NO_PMI,
};

struct measured_cpu {
	struct counting_bias biases;
	enum control_finding finding;
	char detail[TEXT_SIZE]; /* of a finding that is not good; it completes "host perf " */
	/* The median of what was seen, before any margin or cap. For skid, the greatest. */
	int64_t seen[NR_ERRATUM_KINDS][NR_CONTROL_EVENTS];
	char disagreement[TEXT_SIZE]; /* with the errata table, if any */
};

/* @run must be complete. */
void bias_from_control_run(struct measured_cpu *measured, const struct control_run *run,
			   const struct cpu_model *cpu);

#endif
