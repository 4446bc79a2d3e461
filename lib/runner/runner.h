/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs the cases of a plan in child processes, and hands back their results in the plan's order.
 *
 * A try is one execution of a case. A case that fails is tried again, so one run of a case is all
 * the tries that it takes to reach a verdict. --repeat asks for several runs.
 */
#ifndef VPMU_RUNNER_H
#define VPMU_RUNNER_H

#include "case/plan.h"
#include "results/known.h"
#include "runner/run_evidence.h"

#define DEFAULT_TIMEOUT 30 /* seconds */
#define DEFAULT_SEED	1
#define MAX_JOBS	256

#define INTRUSIVE_REASON "it could disturb the host or another VM; --intrusive runs it"

enum tracing {
	TRACE_NOTHING,
	TRACE_FAILURES,
	TRACE_EVERY_CASE,
};

/* Writes a standalone C program into @result. The child calls it after the last try of @c. */
typedef void use_script_fn(const struct planned_case *c, const struct host *host,
			   struct case_result *result);

/* Most of these are the options of "vpmu-check run" that have the same names. */
struct case_options {
	uint64_t seed;
	bool thorough;
	bool intrusive; /* also run the cases that could disturb the host or another VM */
	unsigned int repeat;
	bool is_soak; /* the caller runs the whole plan many times */
	bool fail_fast;
	double timeout; /* in seconds. A longer try has hung, and a longer run gets no more tries */
	enum tracing tracing;
	use_script_fn *use_script; /* set only by "vpmu-check reproduce" */
	/* Optional: whether a failure is a known bug's, and so is not worth another try. */
	bool (*is_known)(const struct case_result *failure, void *context);
	void *is_known_context;
	bool known_is_failure; /* --strict */
	/* Noise rates and the kernel log watch, which all cases share. If NULL, they start anew. */
	struct run_evidence *evidence;
};

struct runner_options {
	struct case_options cases;
	unsigned int jobs; /* how many child processes may run at once */
};

struct runner_totals {
	unsigned int vms_made;
	unsigned long peak_memory_kib; /* this process's, plus ->jobs times the largest child's */
	int signal;		       /* SIGINT, SIGTERM or SIGHUP, if one ended the run */
};

/* Takes ownership of the strings in @result. Returns false to end the run. */
typedef bool case_done_fn(const struct planned_case *c, struct case_result *result, void *context);

/*
 * A run that ends early still hands back every result that it has. SIGINT, SIGTERM and SIGHUP stay
 * blocked afterwards, so that a second Ctrl-C cannot interrupt the saving of the results.
 */
struct runner_totals run_plan(const struct plan *plan, const struct host *host,
			      const struct runner_options *options, case_done_fn *case_done,
			      void *context);

/* Returns a result, with its name and description, for a case that will not be run. */
struct case_result case_result_for(const struct planned_case *c, enum status status);

/* Adds a notice to @run for each of @cpus where a case fails that passes on another CPU. */
void notice_odd_cpus(struct run_result *run, const struct cpu_list *cpus);

/* Adds the entries of x86/known-issues.json, which is built into the binary. */
void add_built_in_known_issues(struct known_issues *list);

#endif
