// SPDX-License-Identifier: GPL-2.0-only
#include "util/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "vpmu/util.h"

#define REPLACEMENT	"\xef\xbf\xbd"
#define MAX_CODE_POINT	0x10ffff
#define FIRST_SURROGATE 0xd800
#define LAST_SURROGATE	0xdfff

/* These mean nothing to a shell, to XML or to a terminal. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

/* Returns the length of the character at @s, or 0. A static binary has no locale for mbrtowc(). */
static size_t decode_utf8(const unsigned char *s, uint32_t *code)
{
	static const uint32_t shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;

	*code = s[0];
	if (s[0] < 0x80)
		return 1;
	if (s[0] < 0xc0 || s[0] >= 0xf8)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	if (*code < shortest[length] || *code > MAX_CODE_POINT ||
	    (*code >= FIRST_SURROGATE && *code <= LAST_SURROGATE))
		return 0;
	return length;
}

/* C0, DEL and C1 steer a terminal; XML forbids most of them, and the two non-characters. */
static bool is_control(uint32_t code)
{
	return (code < ' ' && code != '\n') || (code >= 0x7f && code < 0xa0) || code == 0xfffe ||
	       code == 0xffff;
}

static char *repair(const char *text, bool keep_controls)
{
	char *copy = xcalloc(strlen(text) + 1, strlen(REPLACEMENT));
	char *end = copy;

	while (*text) {
		uint32_t code;
		size_t length = decode_utf8((const unsigned char *)text, &code);

		if (length && (keep_controls || !is_control(code)))
			end = mempcpy(end, text, length);
		else
			end = stpcpy(end, *text == '\t' ? " " : REPLACEMENT);
		text += length ?: 1;
	}
	return copy;
}

char *valid_utf8(const char *text)
{
	return repair(text, true);
}

char *printable(const char *text)
{
	return repair(text ?: "", false);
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
