/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a few of the suite's cases, and says what they mean to someone whose profiler misbehaves. */
#ifndef VPMU_CHECKUP_H
#define VPMU_CHECKUP_H

#include "diagnose/survey.h"
#include "vpmu/cpus.h"

enum health {
	HEALTH_NOT_JUDGED, /* and that makes the rest no less sure */
	HEALTH_GOOD,
	HEALTH_LIMITED, /* by the host's own use of the PMU */
	HEALTH_UNKNOWN, /* the suite failed, or was interrupted */
	HEALTH_BAD,
};

enum aspect {
	ASPECT_HARDWARE,
	ASPECT_COUNTING,
	ASPECT_AT_ONCE,
	ASPECT_INTERRUPTS,
	ASPECT_WRITES,
	ASPECT_RINGS,
	ASPECT_EXITS,
	NR_ASPECTS
};

struct aspect_finding {
	const char *name;
	enum health health;
	char *text;
	char *rerun; /* the command that shows more, unless all is well */
};

struct checkup {
	struct aspect_finding findings[NR_ASPECTS];
	enum health health; /* the worst of those */
	enum verdict verdict;
	bool is_hardware_at_fault;
	uint64_t counters, work_alone, work_together; /* laid out as in the global registers */
};

void checkup_run(struct checkup *checkup, const struct survey *survey, const struct cpu_list *cpus);
/* For a host that has KVM but no guest PMU. */
struct aspect_finding checkup_without_pmu(const struct survey *survey);
void aspect_finding_free(struct aspect_finding *finding);
void checkup_free(struct checkup *checkup);

#endif
