/* SPDX-License-Identifier: GPL-2.0-only */
/* The runner's side of the VMs and guests that a test's process keeps. */
#ifndef VPMU_POOL_H
#define VPMU_POOL_H

#include "vpmu/test.h"

/* Runs whatever the case left queued. */
void pool_finish_steps(void);
/*
 * Ends the case's guests. After a failure the pool is tainted: its vCPUs may hold hardware counters
 * whenever this thread runs. All VMs are then destroyed before this thread makes another guest.
 */
void pool_end_case(struct test_run *t);
bool pool_is_tainted(void);
/* For a thread that is about to end, and so to take the perf events of its guests with it. */
void pool_taint(void);
/*
 * The thread that ran the guests so far has ended or waits, and their perf events with it. Returns
 * false, and leaves any taint, if a new process would be safer or quicker than these VMs.
 */
bool pool_change_thread(bool next_test_filters);
unsigned int pool_vms_made(void);

#endif
