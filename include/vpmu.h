/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a test in x86/ may use. */
#ifndef VPMU_H
#define VPMU_H

#include "vpmu/commits.h"
#include "vpmu/filtering.h"
#include "vpmu/host_work.h"
#include "vpmu/meter.h"
#include "vpmu/pmi.h"
#include "vpmu/shapes.h"
#include "vpmu/software.h"
#include "vpmu/vmm.h"

/* Last, since it wraps what the others declare. */
#include "vpmu/lines.h"

#endif
