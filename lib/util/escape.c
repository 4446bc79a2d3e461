// SPDX-License-Identifier: GPL-2.0-only
#include "util/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "util/utf8.h"
#include "vpmu/util.h"

/* These mean nothing to a shell, to XML or to a terminal. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

/* C0, DEL and C1 steer a terminal; XML forbids most of them, and the two non-characters. */
static bool is_control(uint32_t code)
{
	return (code < ' ' && code != '\n') || (code >= 0x7f && code < 0xa0) || code == 0xfffe ||
	       code == 0xffff;
}

char *printable(const char *text)
{
	const char *rest = text ?: "";
	char *copy = xcalloc(strlen(rest) + 1, strlen(UTF8_REPLACEMENT)), *end = copy;
	ucs4_t code;

	for (int length; (length = u8_strmbtouc(&code, (const uint8_t *)rest));) {
		if (length > 0 && !is_control(code))
			end = mempcpy(end, rest, length);
		else
			end = stpcpy(end, *rest == '\t' ? " " : UTF8_REPLACEMENT);
		rest += length > 0 ? length : 1;
	}
	return copy;
}

void put_line_text(FILE *out, const char *text)
{
	char *clean = printable(text);

	for (char *newline = clean; (newline = strchr(newline, '\n'));)
		*newline = ' ';
	fputs(clean, out);
	free(clean);
}

void put_markup_text(FILE *out, const char *text)
{
	char *clean;

	/* A fleet's JUnit has millions of names, nearly all like this. */
	if (text && !text[strspn(text, PLAIN)]) {
		fputs(text, out);
		return;
	}
	clean = printable(text);
	for (const char *rest = clean; *rest; rest++) {
		size_t plain = strcspn(rest, "<>&\"'\n");

		fwrite(rest, 1, plain, out);
		rest += plain;
		if (!*rest)
			break;
		fprintf(out, "&#%d;", *rest);
	}
	free(clean);
}

bool is_shell_words(const char *line)
{
	while (*(line += strspn(line, PLAIN " "))) {
		if (!strncmp(line, "\\'", 2))
			line++;
		else
			line = *line == '\'' ? strchr(line + 1, '\'') : NULL;
		if (!line)
			return false;
		line++;
	}
	return true;
}

char *shell_word(const char *word)
{
	static const char quoted_quote[] = "'\\''";
	char *quoted, *end;

	if (*word && !word[strspn(word, PLAIN)])
		return xstrdup(word);
	end = quoted = xcalloc(strlen(word) + 1, strlen(quoted_quote));
	*end++ = '\'';
	for (; *word; word++) {
		if (*word == '\'')
			end = stpcpy(end, quoted_quote);
		else
			*end++ = *word;
	}
	*end = '\'';
	return quoted;
}
