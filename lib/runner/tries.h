/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one case, in the test's own process, as often as it takes or was asked for. */
#ifndef VPMU_TRIES_H
#define VPMU_TRIES_H

#include <stdatomic.h>

#include "case/plan.h"
#include "runner/run_evidence.h"

enum tracing {
	TRACE_NOTHING,
	TRACE_FAILURES,
	TRACE_EVERY_CASE,
};

/* Called in the test's process, with the script of the case's last try at hand. */
typedef void use_script_fn(const struct planned_case *c, const struct host *host,
			   struct case_result *result);

typedef bool is_known_fn(const struct case_result *failure, void *context);

struct case_options {
	uint64_t seed;
	bool thorough, intrusive;
	unsigned int repeat;
	bool is_soak; /* the caller runs the case again and again */
	bool fail_fast;
	double timeout; /* seconds for one run of one case */
	enum tracing tracing;
	use_script_fn *use_script; /* optional */
	/* Optional: a failure that is known is not worth another try. */
	is_known_fn *is_known;
	void *is_known_context;
	bool known_is_failure;
	struct run_evidence *evidence; /* run_plan() makes its own if there is none */
};

/* How far a case has got, for the process that watches it. */
struct pulse {
	atomic_uint tries;	  /* advances after each, and the time limit is for one */
	atomic_uint runs, passes; /* under --repeat; runs is 0 between cases */
};

/* The result has only what running the case showed, and is the caller's to free. */
struct case_result run_case(const struct host *host, const struct planned_case *c,
			    const struct case_options *options, struct pulse *pulse);
/* Whether @options say that nothing more should run after @result. */
bool fails_fast(const struct planned_case *c, const struct case_result *result,
		const struct case_options *options);

#endif
