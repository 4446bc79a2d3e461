/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_NATIVE_CONDITIONAL_H
#define VPMU_NATIVE_CONDITIONAL_H

#include "vpmu/errata.h"

/* The event for retired conditional branches; 0 if it is not known. */
uint64_t conditional_branch_code(const struct cpu_model *cpu, bool on_atom_core);

#endif
