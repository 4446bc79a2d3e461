/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The API for tests of KVM's virtual PMU. A test that measures costs or runs a nested guest also
 * includes vpmu/cost.h or vpmu/nested.h, after this file.
 */
#ifndef VPMU_H
#define VPMU_H

#include "vpmu/commits.h"
#include "vpmu/host_work.h"
#include "vpmu/meter.h"
#include "vpmu/pmi.h"
#include "vpmu/vmm.h"

/* This comes last, since its macros wrap the functions that the other headers declare. */
#include "vpmu/lines.h"

#endif
