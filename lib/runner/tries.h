/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one case, in the test's own process, as often as it takes or was asked for. */
#ifndef VPMU_TRIES_H
#define VPMU_TRIES_H

#include <stdatomic.h>

#include "plan/plan.h"
#include "results/result.h"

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
	bool thorough;
	unsigned int repeat;
	double timeout; /* seconds for one run of one case */
	enum tracing tracing;
	use_script_fn *use_script; /* optional */
	/* Optional: a failure that is known, and so will not count, is not worth another try. */
	is_known_fn *is_known;
	void *is_known_context;
};

/*
 * Advances @heartbeat after each try, which the time limit is for. The result has only what
 * running the case showed, and is the caller's to free.
 */
struct case_result run_case(const struct host *host, const struct planned_case *c,
			    const struct case_options *options, atomic_uint *heartbeat);

#endif
