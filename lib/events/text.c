// SPDX-License-Identifier: GPL-2.0-only
/* Cleans up the text of event tables, and matches and parses its words and numbers. */
#include "events/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Returns the length in bytes of the blank or control character at @text, or 0. */
static size_t blank_length(const unsigned char *text)
{
	/* In UTF-8, the C1 controls and the no-break space are 0xc2 and then 0x80 to 0xa0. */
	if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0xa0)
		return 2;
	return *text <= ' ' || *text == '\x7f';
}

char *tidy_text(char *text)
{
	bool after_blank = false;
	char *out = text;

	for (const char *in = text; *in;) {
		size_t blank = blank_length((const unsigned char *)in);

		if (blank) {
			in += blank;
		} else {
			if (after_blank && out != text)
				*out++ = ' ';
			*out++ = *in++;
		}
		after_blank = blank;
	}
	*out = '\0';
	return text;
}

char *without_trailing(const char *text, const char *characters)
{
	char *copy = pool_strdup(text);

	for (size_t end = strlen(copy); end && strchr(characters, copy[end - 1]); end--)
		copy[end - 1] = '\0';
	return copy;
}

char *lower_case(char *text)
{
	for (char *c = text; *c; c++)
		*c = tolower((unsigned char)*c);
	return text;
}

const char *after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncasecmp(text, prefix, length) ? NULL : text + length;
}

bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcasecmp(text + length - suffix_length, suffix);
}

int index_in_list(const char *word, const char *const *list)
{
	for (int i = 0; list[i]; i++)
		if (!strcasecmp(word, list[i]))
			return i;
	return -1;
}

bool parse_table_number(const char *text, int base, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, after_prefix(text, "0x") ? 16 : base);
	return !errno && !*end;
}
