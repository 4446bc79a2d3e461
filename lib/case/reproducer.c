// SPDX-License-Identifier: GPL-2.0-only
/* Collects the C statements of a reproducer, a standalone program that repeats the running case. */
#include "case/reproducer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case/scratch.h"
#include "util/array.h"
#include "vpmu/verdict.h"

struct reproducer reproducer;
bool reproducer_is_wanted;

void reproducer_start_over(void)
{
	if (!reproducer_is_wanted)
		return;
	free(reproducer.statements);
	free(reproducer.ops);
	reproducer = (struct reproducer){ .is_recording = true, .constants = "" };
}

/*
 * Returns the statement's handle, such as "$3", which is printed as a variable named after @stem.
 * Unless @has_effect, the statement is left out if no other one uses that handle.
 */
const char *reproducer_add(const char *type, const char *stem, bool has_effect, const char *format,
			   ...)
{
	size_t number = reproducer.nr_statements++;
	va_list args;

	reproducer.statements = grow_array(reproducer.statements, number, sizeof(struct statement));
	va_start(args, format);
	reproducer.statements[number] =
		(struct statement){ scratch_vprintf(format, args), NULL, type, stem, has_effect };
	va_end(args);
	return scratch_printf("%c%zu", HANDLE_PREFIX, number);
}

struct statement *reproducer_statement(const char *handle)
{
	return &reproducer.statements[strtoul(handle + 1, NULL, 10)];
}

void reproducer_explain(const char *handle, const char *format, ...)
{
	va_list args;

	if (!handle)
		return;
	va_start(args, format);
	reproducer_statement(handle)->comment = scratch_vprintf(format, args);
	va_end(args);
}

const char *reproducer_constant(const char *name, uint64_t value)
{
	/* The largest value of a 31-bit counter must not be an int, since statements add 1 to it.
	 */
	const char *number = scratch_printf("%#lx%s", value, value == INT32_MAX ? "L" : "");
	const char *line = scratch_printf("#define %s %s\n", name, number);

	if (!strstr(reproducer.constants, TEXT("#define %s ", name)))
		reproducer.constants = scratch_printf("%s%s", reproducer.constants, line);
	return strstr(reproducer.constants, line) ? name : number;
}

void reproducer_use_op(const struct op *op)
{
	if (!op->id)
		reproducer_refuse("its guest code \"%s\" was not made by GUEST_OP", op->name);
	for (size_t i = 0; i < reproducer.nr_ops; i++)
		if (reproducer.ops[i] == op)
			return;
	reproducer.ops = grow_array(reproducer.ops, reproducer.nr_ops, sizeof(const struct op *));
	reproducer.ops[reproducer.nr_ops++] = op;
}

void reproducer_refuse(const char *format, ...)
{
	va_list args;

	if (!reproducer.is_recording || *reproducer.refusal)
		return;
	va_start(args, format);
	vsnprintf(reproducer.refusal, sizeof(reproducer.refusal), format, args);
	va_end(args);
}

void test_has_no_reproducer(const char *why)
{
	reproducer_refuse("%s", why);
}

const char *c_string(const char *text)
{
	char *literal = scratch_alloc(strlen("\\000") * strlen(text) + sizeof("\"\""));
	char *end = stpcpy(literal, "\"");

	for (const unsigned char *c = (const void *)text; *c; c++) {
		/* Two question marks could start a trigraph. */
		if (strchr("\"\\?", *c))
			end += sprintf(end, "\\%c", *c);
		else if (!isascii(*c) || !isprint(*c) || *c == HANDLE_PREFIX)
			end += sprintf(end, "\\%03o", *c);
		else
			*end++ = (char)*c;
	}
	stpcpy(end, "\"");
	return literal;
}
