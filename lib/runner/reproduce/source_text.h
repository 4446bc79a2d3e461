/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts that write the source of a reproducer, a standalone C program that repeats one case. */
#ifndef VPMU_SOURCE_TEXT_H
#define VPMU_SOURCE_TEXT_H

#include <stdio.h>

#define SOURCE_WIDTH 100
#define TAB_WIDTH    8

/* Writes a line of C from @column, which is 0 or TAB_WIDTH, wrapped if need be; then @end. */
void put_wrapped(FILE *out, int column, const char *text, const char *end);
/* Writes the statements that were recorded while the case ran, as the body of a function. */
void put_statements(FILE *out);

/*
 * Writes all of the program but its opening comment: the function @test, and then each definition
 * of @library that it or main() needs. The program also uses the names in @also_used.
 */
void put_program(FILE *out, const char *test, const char *library, const char *also_used);

#endif
