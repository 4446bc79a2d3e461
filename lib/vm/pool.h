/* SPDX-License-Identifier: GPL-2.0-only */
/* The runner's side of the VMs and guests that a test's process keeps. */
#ifndef VPMU_POOL_H
#define VPMU_POOL_H

#include "vpmu/test.h"

/* Runs whatever the case left queued. */
void pool_finish_steps(void);
/*
 * Ends the case's guests. After a failure the VMs are tainted: they may have state that KVM got
 * wrong, and hold hardware counters. They are destroyed before this process makes another guest.
 */
void pool_end_case(struct test_run *t);
bool pool_is_tainted(void);
unsigned int pool_vms_made(void);

#endif
