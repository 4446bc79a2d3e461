/* SPDX-License-Identifier: GPL-2.0-only */
/* The process that runs a job's cases. */
#ifndef VPMU_WORKER_H
#define VPMU_WORKER_H

#include "case/trace.h"
#include "case/try_state.h"
#include "runner/tries.h"

/* A trace or a reproducer, and far more than the rest of a result can take. */
#define LARGEST_RESULT (2 * TRACE_SIZE)

/* Shared with the runner, so that verdicts outlive the process. Few of its pages are touched. */
struct mailbox {
	atomic_size_t filled; /* bytes of results */
	atomic_uint vms_made;
	struct pulse pulse;
	atomic_bool handed_over; /* the process ended on purpose; a new one runs what is left */
	struct exit_message exit_message;
	char results[2 * LARGEST_RESULT];
	struct trace trace;
};

/* Runs as many of @cases as one process should. */
_Noreturn void work(struct mailbox *mailbox, const struct planned_case *cases, size_t count,
		    const struct host *host, const struct case_options *options);

#endif
