/* SPDX-License-Identifier: GPL-2.0-only */
/* Says whose fault a failure is. The evidence never comes through a guest's PMU. */
#ifndef VPMU_BLAME_H
#define VPMU_BLAME_H

#include "case/plan.h"
#include "diagnose/exam.h"
#include "diagnose/survey.h"

/* Zeroed but for its survey, it is ready. */
struct blamer {
	const struct survey *survey;
	struct exam *exams; /* of each CPU that a failure has cast suspicion on */
	size_t nr_exams;
};

/* For a case that ran in a guest. It leaves alone one that did not fail, or has its blame. */
void blame_case(struct blamer *blamer, const struct planned_case *c, struct case_result *result);
/* The same for a case of "vpmu-check native". */
void blame_native_case(struct blamer *blamer, const struct planned_case *c,
		       struct case_result *result);

/* Examines each CPU only once. */
struct exam blamer_examine(struct blamer *blamer, int cpu);
void blamer_free(struct blamer *blamer);

#endif
