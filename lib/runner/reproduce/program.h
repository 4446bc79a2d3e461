/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the script of a case into a C program that needs only libc. */
#ifndef VPMU_PROGRAM_H
#define VPMU_PROGRAM_H

#include "runner/tries.h"

/* Puts the program in place of the result's trace or, if there is none, why in its reason. */
use_script_fn write_reproducer;

#endif
