/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_HOST_CPUID_H
#define VPMU_HOST_CPUID_H

#include "vpmu/cpuid.h"

#define LEAF_CORE_TYPE 0x1au

/* Subleaf 0, on the CPU that this thread is on. All zeros if there is no such leaf. */
struct cpuid_leaf host_cpuid(uint32_t function);

#endif
