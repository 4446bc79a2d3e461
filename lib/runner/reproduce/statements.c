// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lays out the C statements that were recorded for a reproducer: names their variables, leaves out
 * values that nothing reads, and wraps long lines. In a statement, HANDLE_PREFIX and then a number
 * stand for the variable of the earlier statement with that index.
 */
#include <stdlib.h>
#include <string.h>

#include "case/reproducer.h"
#include "case/scratch.h"
#include "runner/reproduce/program.h"
#include "util/buffer.h"
#include "util/pool.h"

/* Returns each statement's variable; NULL where no statement that stays reads it. */
static const char **name_variables(void)
{
	const struct statement *all = reproducer.statements;
	const char **names = pool_alloc(reproducer.nr_statements, sizeof(*names));

	for (size_t i = reproducer.nr_statements; i--;)
		for (const char *c = all[i].code;
		     (all[i].has_effect || names[i]) && (c = strchr(c, HANDLE_PREFIX)); c++)
			names[strtoul(c + 1, NULL, 10)] = "";
	for (size_t i = 0; i < reproducer.nr_statements; i++) {
		unsigned int number = 0, total = 0;

		for (size_t j = 0; names[i] && j < reproducer.nr_statements; j++) {
			total += names[j] && !strcmp(all[j].stem, all[i].stem);
			number = j == i ? total : number;
		}
		if (total)
			names[i] = total == 1 ? all[i].stem :
						scratch_printf("%s%u", all[i].stem, number);
	}
	return names;
}

static char *spell_out(const struct statement *statement, const char *variable, const char **names)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	if (variable)
		fprintf(out, "%s%s%s = ", statement->type, strchr(statement->type, '*') ? "" : " ",
			variable);
	for (char *c = (char *)statement->code; *c;)
		if (*c == HANDLE_PREFIX)
			fputs(names[strtoul(c + 1, &c, 10)], out);
		else
			fputc(*c++, out);
	return pool_text(buffer_close(&buffer));
}

/* Returns where to end a line of at most @width: best between arguments, else at any space. */
static size_t find_break(const char *text, size_t width, bool *in_string)
{
	size_t between_arguments = 0, at_space = 0;
	bool inside = *in_string, space_is_inside = false;

	for (size_t i = 0; text[i] && (i < width || !at_space); i++) {
		if (text[i] == '\\')
			i++;
		else if (text[i] == '"')
			inside = !inside;
		else if (text[i] == ' ' && i) {
			at_space = i;
			space_is_inside = inside;
			if (!inside && strchr(",|", text[i - 1]))
				between_arguments = i;
		}
	}
	*in_string = !between_arguments && space_is_inside;
	return between_arguments ?: at_space;
}

/* Later lines are aligned after the call's parenthesis, unless that is far to the right. */
void put_wrapped(FILE *out, int column, const char *text, const char *end)
{
	int indent = column + (int)strcspn(text, "(") + 1;
	bool in_string = false;
	size_t length;

	if (indent > (column ? 3 : 6) * TAB_WIDTH)
		indent = column + TAB_WIDTH;
	fputs(column ? "\t" : "", out);
	while (column + strlen(text) >= SOURCE_WIDTH &&
	       (length = find_break(text, SOURCE_WIDTH - column - 2, &in_string))) {
		fprintf(out, "%.*s%s", (int)length, text, in_string ? " \"" : "");
		fprintf(out, "\n%.*s%*s%s", indent / TAB_WIDTH, "\t\t\t\t\t\t", indent % TAB_WIDTH,
			"", in_string ? "\"" : "");
		column = indent + in_string;
		text += length + 1;
	}
	fprintf(out, "%s%s", text, end);
}

const char *test_text(void)
{
	const char **names = name_variables();
	bool ends_paragraph = false;
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	fputs("static void test(void)\n{\n", out);
	for (size_t i = 0; i < reproducer.nr_statements; i++) {
		const struct statement *statement = &reproducer.statements[i];
		char *text;

		if (*statement->code == '#') {
			fprintf(out, "%s\n", statement->code);
			continue;
		}
		if (!statement->comment &&
		    (!*statement->code || (!statement->has_effect && !names[i])))
			continue;
		if (ends_paragraph || statement->comment)
			fputc('\n', out);
		if (statement->comment)
			fprintf(out, "\t/* %s */\n", statement->comment);
		text = spell_out(statement, names[i], names);
		if (*text)
			put_wrapped(out, TAB_WIDTH, text, ";\n");
		ends_paragraph = !strncmp(text, "EXPECT_", strlen("EXPECT_"));
	}
	fputs("}\n", out);
	return pool_text(buffer_close(&buffer));
}
