/* SPDX-License-Identifier: GPL-2.0-only */
/* For "vpmu-check doctor": runs a few cases, and says what they mean for a profiler in a guest. */
#ifndef VPMU_DOCTOR_H
#define VPMU_DOCTOR_H

#include "diagnose/preflight.h"
#include "vpmu/cpus.h"

/* The overall health is the highest of these among the findings. */
enum health {
	HEALTH_NOT_JUDGED, /* the topic was skipped, which does not affect the overall health */
	HEALTH_GOOD,
	HEALTH_LIMITED, /* by the host's own use of the PMU */
	HEALTH_UNKNOWN, /* the suite failed, or was interrupted */
	HEALTH_BAD,
};

struct doctor_report {
	struct doctor_finding {
		const char *topic; /* "counting", "overflow", ... */
		enum health health;
		const char *text;
		const char *rerun; /* a command that shows more, unless all is well */
	} * findings;
	size_t nr_findings;
	enum health health;
	enum verdict verdict;	 /* of all the cases run; failed too if host_pmu_is_broken */
	bool host_pmu_is_broken; /* it miscounts even with no VM */
	/* Bits as in PERF_GLOBAL_CTRL: the counters that work singly, and all at once. */
	uint64_t work_alone, work_together;
};

/* If guests can have no PMU, the only finding, if any, is whether KVM says so consistently. */
struct doctor_report doctor_examine(struct preflight *preflight, const struct cpu_list *cpus);

#endif
