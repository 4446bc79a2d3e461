/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a guest's ring 3 steps in this very thread, and keeps the same account of them. */
#ifndef VPMU_NATIVE_STEPS_H
#define VPMU_NATIVE_STEPS_H

#include "case/account.h"
#include "vpmu/host.h"

#define MAX_NATIVE_STEPS (MAX_GP_COUNTERS + 8)

struct native_steps {
	struct step steps[MAX_NATIVE_STEPS];
	unsigned int count;
	struct account account;
	struct tally tally;
	uint64_t ticks;
};

/* RDPMC of ECX, once all before it has retired. */
extern const struct op op_fenced_rdpmc;
/* Loads EAX from the address in RAX. */
extern const struct op op_load;
/* A locked increment of memory. */
extern const struct op op_locked;
/* Makes the system call whose number is in RAX, with the argument in RCX. */
extern const struct op op_system_call;

void native_begin(struct native_steps *list);
struct step *native_queue(struct native_steps *list, const struct op *op, uint64_t iterations,
			  uint64_t rax, uint64_t rcx);
/* These queue a step that enables, or disables, every perf event of this thread. */
void native_start(struct native_steps *list);
void native_stop(struct native_steps *list);
void native_run(struct native_steps *list);
/* All of those, for one loop. */
void native_measure(struct native_steps *list, const struct op *op, uint64_t iterations,
		    uint64_t rax);

/* What an event of ring 3 must have counted between the start and the stop. */
struct bounds native_bounds(const struct native_steps *list, const struct host *host,
			    enum event_id event);

#endif
