/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns what was recorded of a case into a reproducer: a C program that needs only libc. */
#ifndef VPMU_PROGRAM_H
#define VPMU_PROGRAM_H

#include "runner/runner.h"

/* Stores the program's source in result->trace. If no program can be made, ->reason says why. */
use_script_fn write_reproducer;

#endif
