/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs the suite's ring 3 guest code in this thread, with no VM, and counts it with perf events.
 * The code is a list of steps, each a loop around an op of a few instructions. The thread must be
 * tied to one CPU.
 */
#ifndef VPMU_NATIVE_PERF_RUN_H
#define VPMU_NATIVE_PERF_RUN_H

#include <linux/perf_event.h>

#include "case/account.h"
#include "vpmu/host.h"

/* One step for each event, and a few more. */
#define MAX_NATIVE_STEPS (MAX_GP_COUNTERS + 8)

struct native_event {
	int fd;				   /* -1 if perf refused */
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
};

struct native_run {
	struct native_event events[MAX_GP_COUNTERS + 1];
	struct step steps[MAX_NATIVE_STEPS];
	unsigned int nr_events, nr_steps;
	struct account account; /* what all the steps must retire */
	struct tally tally;	/* the part of that which the events count */
	uint64_t ticks;		/* of the TSC, while the steps ran */
};

/* Declares an empty run, whose events are closed when it goes out of scope. */
#define NATIVE_RUN(name)       \
	struct native_run name \
		__attribute__((cleanup(native_close))) = { .account.ring = RING_USER }

extern const struct op op_fenced_rdpmc; /* RDPMC of ECX, once all before it has retired */
extern const struct op op_load;		/* loads EAX from the address in RAX */
extern const struct op op_locked;	/* a locked increment of memory */
extern const struct op op_system_call;	/* its number is in RAX, and its argument in RCX */

/* Opens a pinned, disabled event for ring 3. A @period of 0 takes no samples. Sets errno. */
struct native_event *native_open(struct native_run *run, uint64_t config, uint64_t period);
/* Maps the event's control page, and a page for samples. Sets errno. */
bool native_map(struct native_event *event);
void native_close(struct native_run *run);

struct step *native_queue(struct native_run *run, const struct op *op, uint64_t iterations,
			  uint64_t rax, uint64_t rcx);
/* Queues one iteration of @op as a warm-up, and then a step that enables the events. */
void native_start(struct native_run *run, const struct op *op, uint64_t rax);
/* Queues a step that disables the events, and runs all the steps. */
void native_stop_and_run(struct native_run *run);
void native_run_steps(struct native_run *run);
/* Counts one loop of @op, from native_start() to native_stop_and_run(). */
void native_measure(struct native_run *run, const struct op *op, uint64_t iterations, uint64_t rax);

/* Returns what an event must have counted. */
struct bounds native_bounds(const struct native_run *run, const struct host *host,
			    enum event_id event);
/* Returns how many of the event's samples have an instruction pointer from @start up to @end. */
unsigned int native_samples(const struct native_event *event, uintptr_t start, uintptr_t end);

bool is_on_atom_core(void);

#endif
