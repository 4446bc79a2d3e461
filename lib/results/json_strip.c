// SPDX-License-Identifier: GPL-2.0-only
#include "results/json_strip.h"

#include <string.h>

#include "vpmu/util.h"

/* What follows the array or object that opens at @text, or NULL if it does not close. */
static const char *skip_brackets(const char *text)
{
	size_t depth = 0;

	for (; *text; text++) {
		if (*text == '"') {
			while (*++text != '"')
				if (!*text || (*text == '\\' && !*++text))
					return NULL;
		} else if (*text == '[' || *text == '{') {
			depth++;
		} else if ((*text == ']' || *text == '}') && !--depth) {
			return text + 1;
		}
	}
	return NULL;
}

/* @opening cannot occur inside a string, where its quotes would be escaped. */
static void strip_members(const char *from, char *to, const char *opening)
{
	for (const char *member, *after; (member = strstr(from, opening)); from = after) {
		after = skip_brackets(member + strlen(opening) - 1);
		if (!after)
			break;
		memmove(to, from, member - from);
		to += member - from;
	}
	memmove(to, from, strlen(from) + 1);
}

char *json_strip_measurements(const char *json)
{
	char *copy = xreallocarray(NULL, strlen(json) + 1, 1);

	strip_members(json, copy, ",\"measurements\":[");
	strip_members(copy, copy, ",\"allowances\":{");
	return copy;
}
