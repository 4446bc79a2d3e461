// SPDX-License-Identifier: GPL-2.0-only
/* Copies template/runtime.c, less what a reproducer does not use. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "runner/reproduce/source_text.h"
#include "util/array.h"
#include "util/embed.h"

EMBED_TEXT(runtime_text, "lib/runner/reproduce/template/runtime.c");

#define CONSTANTS_LINE "#include \"reproduce/template/constants.h\"\n"

/* A function's own blank lines come before an indented line. */
static char *next_paragraph(const char **text)
{
	const char *start = *text, *end = strstr(start, "\n\n");

	while (end && end[2] == '\t')
		end = strstr(end + 1, "\n\n");
	*text = end ? end + 2 : strchr(start, '\0');
	return xasprintf("%.*s", (int)(*text - start - !!end), start);
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* The one function, macro with arguments or struct that @paragraph defines; or else NULL. */
static char *defined_name(const char *paragraph)
{
	const char *line = starts_with(paragraph, "/*") ? strstr(paragraph, "*/\n") + 3 : paragraph;
	const char *end = strchr(line, '('), *start;

	if (starts_with(line, "struct "))
		end = strstr(line, " {");
	else if (starts_with(line, "#define ") && !strstr(line, "\n#define "))
		end = strpbrk(line + strlen("#define "), "( \t");
	else if (!starts_with(line, "static ") || strstr(line, "__attribute__"))
		return NULL;
	for (start = end; isalnum((unsigned char)start[-1]) || start[-1] == '_';)
		start--;
	return xasprintf("%.*s", (int)(end - start), start);
}

/* Neither a comment nor a string uses what it mentions. */
static void add_identifiers_of_code(struct name_set *names, const char *text)
{
	char *code = xstrdup(text);

	for (char *c = code; *c; c++) {
		char *end = c + 1;

		if (starts_with(c, "/*"))
			end = strstr(c, "*/") + 1;
		else if (*c == '"')
			while (*end != '"')
				end += *end == '\\' ? 2 : 1;
		else
			continue;
		c = (char *)memset(c, ' ', end - c + 1) + (end - c);
	}
	add_identifiers(names, code);
	free(code);
}

static bool is_needed(const char *paragraph, const struct name_set *used)
{
	char *name = defined_name(paragraph);
	size_t number;
	bool needed = !name || name_set_find(used, name, &number);

	free(name);
	return needed;
}

static void put_without_lint_marks(FILE *out, const char *paragraph)
{
	for (const char *end; *paragraph; paragraph = end + 1) {
		end = strchr(paragraph, '\n');
		if (!starts_with(paragraph, "/* clang-format") &&
		    !starts_with(paragraph, "/* NOLINT"))
			fwrite(paragraph, 1, end + 1 - paragraph, out);
	}
}

void put_runtime(FILE *out, const char *rest)
{
	const char *text = runtime_text;
	struct name_set used = { 0 };
	char **paragraphs = NULL;
	size_t count = 0;

	free(next_paragraph(&text));
	while (*text) {
		paragraphs = grow_array(paragraphs, count, sizeof(*paragraphs));
		paragraphs[count++] = next_paragraph(&text);
	}
	/* C defines a thing before it uses it, so one pass from the end finds all that is used. */
	add_identifiers_of_code(&used, rest);
	for (size_t i = count; i--;) {
		if (is_needed(paragraphs[i], &used))
			add_identifiers_of_code(&used, paragraphs[i]);
		else
			*paragraphs[i] = '\0';
	}
	for (size_t i = 0; i < count; i++) {
		if (!strcmp(paragraphs[i], CONSTANTS_LINE))
			put_defines(out, &used);
		else
			put_without_lint_marks(out, paragraphs[i]);
		if (*paragraphs[i])
			fputc('\n', out);
		free(paragraphs[i]);
	}
	free(paragraphs);
	name_set_free(&used);
}
