// SPDX-License-Identifier: GPL-2.0-only
/* Lays a script's statements out, with names for their variables and without the unused ones. */
#include <stdlib.h>
#include <string.h>

#include "case/script.h"
#include "runner/reproduce/source_text.h"
#include "util/buffer.h"

#define TAB_WIDTH 8

struct variable {
	bool is_used;
	unsigned int number; /* among those of its stem */
};

static bool is_kept(size_t i, const struct variable *variables)
{
	return script.statements[i].has_effect || variables[i].is_used;
}

static struct variable *find_variables(void)
{
	struct variable *variables = xcalloc(script.nr_statements, sizeof(*variables));
	unsigned int *last_numbers = xcalloc(script.nr_statements, sizeof(*last_numbers));
	struct name_set stems = { 0 };

	for (size_t i = script.nr_statements; i--;)
		for (const char *c = script.statements[i].code;
		     is_kept(i, variables) && (c = strchr(c, SCRIPT_VARIABLE)); c++)
			variables[strtoul(c + 1, NULL, 10)].is_used = true;
	for (size_t i = 0; i < script.nr_statements; i++)
		if (variables[i].is_used)
			variables[i].number =
				++last_numbers[name_set_add(&stems, script.statements[i].stem)];
	name_set_free(&stems);
	free(last_numbers);
	return variables;
}

static char *spell_out(size_t i, const struct variable *variables)
{
	const struct statement *statement = &script.statements[i];
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	if (variables[i].is_used)
		fprintf(out, "%s%s%s%u = ", statement->type,
			strchr(statement->type, '*') ? "" : " ", statement->stem,
			variables[i].number);
	for (char *c = (char *)statement->code; *c;) {
		size_t other;

		if (*c != SCRIPT_VARIABLE) {
			fputc(*c++, out);
			continue;
		}
		other = strtoul(c + 1, &c, 10);
		fprintf(out, "%s%u", script.statements[other].stem, variables[other].number);
	}
	return buffer_close(&buffer);
}

/* Where to end a line of at most @width: best between arguments, else at any space. */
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
			if (!inside && text[i - 1] == ',')
				between_arguments = i;
		}
	}
	*in_string = !between_arguments && space_is_inside;
	return between_arguments ?: at_space;
}

static void put_wrapped(FILE *out, const char *text)
{
	size_t width = SOURCE_WIDTH - TAB_WIDTH - strlen(";");
	bool in_string = false;
	size_t length;

	fputc('\t', out);
	while (strlen(text) > width && (length = find_break(text, width - 2, &in_string))) {
		fprintf(out, "%.*s%s", (int)length, text, in_string ? " \"\n\t\t\"" : "\n\t\t");
		text += length + 1;
		width = SOURCE_WIDTH - 2 * TAB_WIDTH - strlen("\";");
	}
	fprintf(out, "%s;\n", text);
}

static bool ends_a_paragraph(const char *code)
{
	return !strncmp(code, "EXPECT_", strlen("EXPECT_")) &&
	       strncmp(code, "EXPECT_STEP", strlen("EXPECT_STEP")) != 0;
}

void put_statements(FILE *out)
{
	struct variable *variables = find_variables();
	bool needs_blank_line = false;

	for (size_t i = 0; i < script.nr_statements; i++) {
		const char *code = script.statements[i].code;
		char *text;

		if (!is_kept(i, variables))
			continue;
		if (needs_blank_line)
			fputc('\n', out);
		text = spell_out(i, variables);
		if (*code == '/')
			fprintf(out, "\t%s\n", text);
		else
			put_wrapped(out, text);
		free(text);
		needs_blank_line = ends_a_paragraph(code);
	}
	free(variables);
}
