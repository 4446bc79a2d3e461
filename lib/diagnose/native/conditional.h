/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a CPU's event for retired conditional branches. */
#ifndef VPMU_NATIVE_CONDITIONAL_H
#define VPMU_NATIVE_CONDITIONAL_H

#include "vpmu/errata.h"

/* Returns the event select and unit mask, or 0 if they are not known. */
uint64_t conditional_branch_code(const struct cpu_model *cpu, bool on_atom_core);

#endif
