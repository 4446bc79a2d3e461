/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the runner ends cases, in a process that keeps its VMs from one case to the next. A guest is
 * one vCPU of such a VM, which runs the steps that a case has queued for it.
 */
#ifndef VPMU_POOL_H
#define VPMU_POOL_H

#include "vpmu/test.h"

/* Runs whatever steps the case left queued. */
void pool_finish_steps(void);
/*
 * Ends the case's guests. After a failure the pool is tainted: its vCPUs may hold hardware counters
 * whenever this thread runs. All VMs are then destroyed before this thread makes another guest.
 */
void pool_end_case(struct test_run *t);
/* Also set this when a thread that ran guests ends, since their perf events end with it. */
extern bool pool_is_tainted;
/*
 * Readies the pool for a new thread. The old thread must have ended or be waiting, so that its
 * guests' perf events hold no hardware counters. A VM that has had an event filter is kept only if
 * nothing failed and @next_test_sets_filters. Returns false, and leaves the pool tainted if it was,
 * when a new process would be safer or quicker than these VMs.
 */
bool pool_prepare_for_new_thread(bool next_test_sets_filters);
extern unsigned int pool_vms_made;

/* Lets the thread run again on all the CPUs that it had before host_move_to_cpu(). */
void host_move_back(void);

#endif
