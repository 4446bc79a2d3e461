// SPDX-License-Identifier: GPL-2.0-only
#include "case/script.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case/scratch.h"
#include "util/array.h"
#include "vpmu/verdict.h"

struct script script;
static bool is_wanted, is_on;

void script_record(void)
{
	is_wanted = true;
}

bool reproducer_is_wanted(void)
{
	return is_wanted;
}

bool script_is_on(void)
{
	return is_on;
}

void script_start_over(void)
{
	if (!is_wanted)
		return;
	free(script.statements);
	free(script.ops);
	script = (struct script){ 0 };
	is_on = true;
}

void script_stop(void)
{
	is_on = false;
}

const char *script_add(const char *type, const char *stem, bool has_effect, const char *format, ...)
{
	size_t number = script.nr_statements++;
	va_list args;

	script.statements = grow_array(script.statements, number, sizeof(*script.statements));
	va_start(args, format);
	script.statements[number] =
		(struct statement){ scratch_vprintf(format, args), type, stem, has_effect };
	va_end(args);
	return type ? scratch_printf("%c%zu", SCRIPT_VARIABLE, number) : NULL;
}

void script_replace(const char *variable, const char *code)
{
	script.statements[strtoul(variable + 1, NULL, 10)].code = scratch_copy(code);
}

void script_comment(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	SCRIPT("/* %s */", scratch_vprintf(format, args));
	va_end(args);
}

void script_use_op(const struct op *op)
{
	const size_t size = sizeof(const struct op *);

	if (!op->id)
		script_refuse("its op \"%s\" was not made by GUEST_OP", op->name);
	for (size_t i = 0; i < script.nr_ops; i++)
		if (script.ops[i] == op)
			return;
	script.ops = grow_array(script.ops, script.nr_ops, size);
	script.ops[script.nr_ops++] = op;
}

void script_refuse(const char *format, ...)
{
	va_list args;

	if (!is_on || *script.refusal)
		return;
	va_start(args, format);
	vsnprintf(script.refusal, sizeof(script.refusal), format, args);
	va_end(args);
}

void test_has_no_reproducer(const char *why)
{
	script_refuse("%s", why);
}

const char *script_string(const char *text)
{
	char *literal = scratch_alloc(strlen("\\000") * strlen(text) + sizeof("\"\""));
	char *end = stpcpy(literal, "\"");

	for (const unsigned char *c = (const void *)text; *c; c++) {
		/* Two question marks could start a trigraph. */
		if (strchr("\"\\?", *c))
			end += sprintf(end, "\\%c", *c);
		else if (!isascii(*c) || !isprint(*c) || *c == SCRIPT_VARIABLE)
			end += sprintf(end, "\\%03o", *c);
		else
			*end++ = (char)*c;
	}
	stpcpy(end, "\"");
	return literal;
}
