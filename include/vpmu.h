/* SPDX-License-Identifier: GPL-2.0-only */
/* What every test in x86/ needs. Some also include vpmu/cost.h or vpmu/nested.h, after this. */
#ifndef VPMU_H
#define VPMU_H

#include "vpmu/commits.h"
#include "vpmu/host_work.h"
#include "vpmu/meter.h"
#include "vpmu/pmi.h"
#include "vpmu/vmm.h"

/* Last, since it wraps what the others declare. */
#include "vpmu/lines.h"

#endif
