/* SPDX-License-Identifier: GPL-2.0-only */
/* The runner's and a reproducer's side of vpmu/host_work.h. */
#ifndef VPMU_CHECK_HOST_WORK_H
#define VPMU_CHECK_HOST_WORK_H

#include "vpmu/host_work.h"

#define HOST_SYSCALLS 5

/* Undoes host_move_to_cpu(). */
void host_move_back(void);

#endif
