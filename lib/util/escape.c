// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes text, which may hold any bytes, safe for a terminal, JSON, XML, HTML or a shell. It decodes
 * UTF-8 with libunistring, since a static binary has no locale for mbrtowc().
 */
#include "util/escape.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#define REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */
/* These characters mean nothing to a shell, to XML or to a terminal. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

/* C0 and C1 controls and DEL steer a terminal. XML forbids most of them, and U+FFFE and U+FFFF. */
static bool is_control(uint32_t code)
{
	return (code < ' ' && code != '\n') || (code >= 0x7f && code < 0xa0) || code == 0xfffe ||
	       code == 0xffff;
}

bool is_utf8(const char *text)
{
	return !u8_check((const uint8_t *)text, strlen(text));
}

static char *replace_bad_characters(const char *text, bool keeps_controls)
{
	const char *rest = text ?: "";
	char *copy = xcalloc(strlen(rest) + 1, strlen(REPLACEMENT)), *end = copy;
	ucs4_t code;

	for (int length; (length = u8_strmbtouc(&code, (const uint8_t *)rest));) {
		if (length > 0 && (keeps_controls || !is_control(code)))
			end = mempcpy(end, rest, length);
		else
			end = stpcpy(end, *rest == '\t' ? " " : REPLACEMENT);
		rest += length > 0 ? length : 1;
	}
	return copy;
}

char *utf8_repair(const char *text)
{
	return text && is_utf8(text) ? xstrdup(text) : replace_bad_characters(text, true);
}

char *printable(const char *text)
{
	return replace_bad_characters(text, false);
}

static void put_markup_text(FILE *out, const char *text)
{
	char *clean;

	/* The JUnit of a fleet has millions of names, and nearly none needs an escape. */
	if (text && !text[strspn(text, PLAIN)]) {
		fputs(text, out);
		return;
	}
	clean = printable(text);
	for (const char *rest = clean; *rest;) {
		size_t plain = strcspn(rest, "<>&\"'\n");

		fwrite(rest, 1, plain, out);
		rest += plain;
		if (*rest)
			fprintf(out, "&#%d;", *rest++);
	}
	free(clean);
}

void markup(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (const char *c = format; *c; c++) {
		if (*c != '%' || *++c == '%')
			fputc_unlocked(*c, out);
		else if (*c == 's')
			put_markup_text(out, va_arg(args, const char *));
		else /* %zu or %ld, which x86-64 passes alike */
			fprintf(out, *c++ == 'z' ? "%zu" : "%ld", va_arg(args, long));
	}
	va_end(args);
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
