/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a reproducer's source. */
#ifndef VPMU_SOURCE_TEXT_H
#define VPMU_SOURCE_TEXT_H

#include <stdio.h>

#include "util/names.h"

#define SOURCE_WIDTH 100

/* Adds each word of @text that could be an identifier. */
void add_identifiers(struct name_set *names, const char *text);

/* statements.c: the body of the function that does what the case did. */
void put_statements(FILE *out);
/* guest_code.c: the interrupt handlers, and the ops that the script uses. */
void put_guest_code(FILE *out);
/* runtime_text.c: as much of the runtime as the code in @rest needs. */
void put_runtime(FILE *out, const char *rest);

/* constants.c: for each of @names that is one of the suite's constants. */
void put_defines(FILE *out, const struct name_set *names);
void put_assembler_symbols(FILE *out, const struct name_set *names);

#endif
