/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be learnt of a host only by running guests on it. It is done once, before any case. */
#ifndef VPMU_SURVEY_H
#define VPMU_SURVEY_H

#include "diagnose/counting_bias.h"
#include "host/diagnosis.h"
#include "runner/run_evidence.h"

/* It points into itself, so it must stay where it is. */
struct survey {
	struct host host; /* with its CPU's habits, and the settings that /sys did not show */
	const struct obstacle *obstacle; /* NULL if there is something to test */
	struct measured_cpu measured;
	int cpu;		/* on which that was */
	char reason[TEXT_SIZE]; /* why the errata table must serve, if it must */
	unsigned int vms_made;
	struct run_evidence *evidence; /* for every case of the run */
	bool counters_are_taken; /* that is the obstacle, so cases are blocked and not skipped */

	/* The rest is private. */
	unsigned long sample_rate; /* perf's, before the run */
	struct obstacle found;
	char cause[2 * TEXT_SIZE];
};

/*
 * Without @may_intrude it does nothing that could disturb another VM. A signal that interrupts it
 * stays pending for the next run_plan().
 */
void survey_host(struct survey *survey, const struct host *host, bool may_intrude);
/* For a command that runs no guest. */
void survey_skip(struct survey *survey, const struct host *host);

/* host_summarize(), and what the bounds allow this CPU. */
void survey_summarize(const struct survey *survey, struct host_summary *summary);
/* Puts back what the run has changed on the host, and adds what there is to say of it to @run. */
void survey_finish(struct survey *survey, struct run_result *run);

#endif
