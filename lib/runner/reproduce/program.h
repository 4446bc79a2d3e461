/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns what was recorded of a case into a reproducer: a C program that needs only libc. */
#ifndef VPMU_PROGRAM_H
#define VPMU_PROGRAM_H

#include <stdio.h>

#include "runner/runner.h"

#define SOURCE_WIDTH 100
#define TAB_WIDTH    8

/* Stores the program's source in result->trace. If no program can be made, ->reason says why. */
void write_reproducer(const struct planned_case *c, const struct host *host,
		      struct case_result *result);

/* Writes a line of C from @column, which is 0 or TAB_WIDTH, wrapped if need be; then @end. */
void put_wrapped(FILE *out, int column, const char *text, const char *end);
/* Returns the function test(), made of the statements that were recorded while the case ran. */
const char *test_text(void);

/*
 * Writes all of the program but its opening comment: the function @test, and then each definition
 * of @library that it or main() needs. The program also uses the names in @also_used.
 */
void put_program(FILE *out, const char *test, const char *library, const char *also_used);

#endif
