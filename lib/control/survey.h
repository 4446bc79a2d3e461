/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be learnt of a host only by running guests on it. It is done once, before any case. */
#ifndef VPMU_SURVEY_H
#define VPMU_SURVEY_H

#include "control/habits.h"
#include "host/diagnosis.h"
#include "results/result.h"

/* It points into itself, so it must stay where it is. */
struct survey {
	struct host host; /* with its CPU's habits, and the settings that /sys did not show */
	const struct obstacle *obstacle; /* NULL if there is something to test */
	struct measured_cpu measured;
	int cpu;		/* on which that was */
	char reason[TEXT_SIZE]; /* why the errata table must serve, if it must */
	unsigned int vms_made;

	/* The rest is private. */
	struct obstacle found;
	char cause[2 * TEXT_SIZE];
};

/* A signal that interrupts it stays pending for the next run_plan(). */
void survey_host(struct survey *survey, const struct host *host);
/* For a command that runs no guest. */
void survey_skip(struct survey *survey, const struct host *host);

/* host_summarize(), and what the bounds allow this CPU. */
void survey_summarize(const struct survey *survey, struct host_summary *summary);
/* Remarks for a result. The caller frees each; NULL where there is none. */
char *survey_remark_on_cpu(const struct survey *survey);
char *survey_remark_on_kvm(const struct survey *survey);

#endif
