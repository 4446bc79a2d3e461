/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a plan in other processes, and hands back verdicts in the plan's order. */
#ifndef VPMU_RUNNER_H
#define VPMU_RUNNER_H

#include "runner/tries.h"

#define DEFAULT_TIMEOUT 30
#define DEFAULT_SEED	1
#define MAX_JOBS	256

struct runner_options {
	struct case_options cases;
	unsigned int jobs;
};

struct runner_totals {
	unsigned int vms_made;
	unsigned long peak_memory_kib; /* this process's, plus the largest worker's for each job */
	int signal;		       /* SIGINT, SIGTERM or SIGHUP, if one ended the run */
};

/* Takes over the strings of @result. Returns false to end the run. */
typedef bool case_done_fn(const struct planned_case *c, struct case_result *result, void *context);

/*
 * A run that ends early still hands back every verdict that it has. Afterwards those three signals
 * stay blocked, so that a second Ctrl-C cannot cut the saving of the result short.
 */
struct runner_totals run_plan(const struct plan *plan, const struct host *host,
			      const struct runner_options *options, case_done_fn *case_done,
			      void *context);

/* A result with all that is known before the case runs. */
struct case_result case_result_for(const struct planned_case *c, enum status status);

#endif
