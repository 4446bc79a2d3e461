/* SPDX-License-Identifier: GPL-2.0-only */
/* What the runner needs of vpmu/host_work.h, and tests do not. */
#ifndef VPMU_CHECK_HOST_WORK_H
#define VPMU_CHECK_HOST_WORK_H

#include "vpmu/host_work.h"

/* Lets the thread run again on all the CPUs that it had before host_move_to_cpu(). */
void host_move_back(void);

#endif
