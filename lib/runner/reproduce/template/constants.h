/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets runtime.c be linted. A reproducer has in its place a #define for each name that it uses. */
#include "vpmu/cpuid.h"

/* Only the numbers: the runtime has structs of its own. */
#define __ASSEMBLER__ /* NOLINT(bugprone-reserved-identifier) */
#include "vpmu/abi.h"
#undef __ASSEMBLER__

#define HOST_LOOP_LENGTH 1
#define HOST_SYSCALLS	 1
