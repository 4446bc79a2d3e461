/* SPDX-License-Identifier: GPL-2.0-only */
/* The cases of "vpmu-check native", which check this machine's own PMU with no VM. */
#ifndef VPMU_NATIVE_TESTS_H
#define VPMU_NATIVE_TESTS_H

#include "vpmu/test.h"

extern const struct test native_tests[];
extern const size_t nr_native_tests;

/* Returns the event select and unit mask for retired conditional branches, or 0 if unknown. */
uint64_t conditional_branch_code(const struct cpu_model *cpu, bool on_atom_core);

#endif
