// SPDX-License-Identifier: GPL-2.0-only
/* The very assembly that the suite's guests run, as C. */
#include <stdlib.h>
#include <string.h>

#include "case/script.h"
#include "runner/reproduce/source_text.h"
#include "util/embed.h"

EMBED_TEXT(handlers_text, "lib/case/handlers.S");

/* The runtime's macros for an op use these. */
#define STEP_SYMBOLS "STEP_SIZE STEP_CODE STEP_ITERATIONS STEP_RAX STEP_RCX STEP_RDX"

static void put_assembly_line(FILE *out, const char *line)
{
	fputs("\t\"", out);
	for (line += strspn(line, " \t"); *line; line++) {
		if (*line == '"' || *line == '\\')
			fputc('\\', out);
		fputc(*line == '\t' ? ' ' : *line, out);
	}
	fputs("\\n\"", out);
}

static void put_handlers(FILE *out)
{
	/* What comes before the first directive is for the preprocessor. */
	char *copy = xstrdup(strstr(handlers_text, "\t.pushsection")), *rest = copy;
	struct name_set names = { 0 };

	add_identifiers(&names, STEP_SYMBOLS);
	add_identifiers(&names, copy);
	fputs("/* The guest's interrupt and exception handlers. */\n__asm__(\n", out);
	put_assembler_symbols(out, &names);
	while (rest) {
		const char *line = strsep(&rest, "\n");

		if (!*line)
			continue;
		if (!strncmp(line, "/*", strlen("/*")))
			fprintf(out, "\n\t%s", line);
		else
			put_assembly_line(out, line);
		fputc('\n', out);
	}
	fputs(");\n\nGUEST_START;\n", out);
	name_set_free(&names);
	free(copy);
}

static void put_op(FILE *out, const struct op *op)
{
	char *copy = xstrdup(op->text), *rest = copy;

	fprintf(out, "\nGUEST_OP(%s,", op->id);
	while (rest) {
		const char *instruction = strsep(&rest, ";\n");

		if (!instruction[strspn(instruction, " \t")])
			continue;
		fputc('\n', out);
		put_assembly_line(out, instruction);
	}
	fputs(*op->text ? ");\n" : " \"\");\n", out);
	free(copy);
}

void put_guest_code(FILE *out)
{
	put_handlers(out);
	for (size_t i = 0; i < script.nr_ops; i++)
		put_op(out, script.ops[i]);
}
