// SPDX-License-Identifier: GPL-2.0-only
#include "util/utf8.h"

#include <string.h>
#include <unistr.h>

#include "vpmu/util.h"

static const char *first_bad_byte(const char *text, const char *end)
{
	return (const char *)u8_check((const uint8_t *)text, end - text);
}

bool is_utf8(const char *text)
{
	return !first_bad_byte(text, text + strlen(text));
}

char *utf8_repair(const char *text)
{
	const char *end = text + strlen(text), *bad = first_bad_byte(text, end);
	char *copy, *out;

	if (!bad)
		return xstrdup(text);
	copy = out = xcalloc(end - text + 1, strlen(UTF8_REPLACEMENT));
	for (; bad; bad = first_bad_byte(text, end)) {
		out = stpcpy(mempcpy(out, text, bad - text), UTF8_REPLACEMENT);
		text = bad + 1;
	}
	memcpy(out, text, end - text + 1);
	return copy;
}
