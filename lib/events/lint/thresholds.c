// SPDX-License-Identifier: GPL-2.0-only
/* Finds descriptions that contradict the counter mask: "at least 4 uops" needs a mask of 4. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "events/lint/lint.h"

#define MAX_THRESHOLD 255 /* the counter mask has 8 bits */

/* The counter counts cycles with at least cmask events; inverted, with fewer than cmask. */
static const struct phrase {
	const char *before, *after; /* the words on each side of the number */
	unsigned int excess;	    /* the right cmask, minus the number */
	bool inverted;
} phrases[] = {
	{ "at least ", "", 0, false },	{ "", " or more", 0, false },
	{ "more than ", "", 1, false }, { "greater than ", "", 1, false },
	{ "less than ", "", 0, true },	{ "fewer than ", "", 0, true },
	{ "at most ", "", 1, true },	{ "", " or less", 1, true },
	{ "", " or fewer", 1, true },
};

/* Returns the phrase around the number that runs from @digits to @end in @text, or NULL. */
static const struct phrase *phrase_around(const char *text, const char *digits, const char *end)
{
	const struct phrase *found = NULL;

	if ((digits != text && isalnum((unsigned char)digits[-1])) || isalpha((unsigned char)*end))
		return NULL;
	for_each_item(phrase, phrases, COUNT_OF(phrases)) {
		size_t length = strlen(phrase->before);

		if ((size_t)(digits - text) >= length &&
		    after_prefix(digits - length, phrase->before) &&
		    after_prefix(end, phrase->after))
			found = phrase;
	}
	return found;
}

/* Reports the first threshold in @text, unless any of them is right. Returns whether it did. */
static bool check_text(struct event_table *table, const struct table_event *event,
		       enum event_field field, const char *text)
{
	const uint64_t *value = event->in_file.field;
	const char *wrong = NULL;
	char *end;

	for (const char *digits = text; (digits = strpbrk(digits, "0123456789")); digits = end) {
		unsigned long number = strtoul(digits, &end, 10);
		const struct phrase *phrase = phrase_around(text, digits, end);

		/* A phrase whose sense is not that of the invert bit is about something else. */
		if (!phrase || number > MAX_THRESHOLD || phrase->inverted != !!value[FIELD_INVERT])
			continue;
		if (number + phrase->excess == value[FIELD_CMASK])
			return false;
		wrong = wrong ?: pool_printf("%s%lu%s", phrase->before, number, phrase->after);
	}
	if (wrong)
		flag_event(table, "threshold", event, field,
			   "the text says \"%s\", but the counter mask is %" PRIu64, wrong,
			   value[FIELD_CMASK]);
	return wrong;
}

void lint_thresholds(struct event_table *table, const struct table_event *event)
{
	if (event->in_file.field[FIELD_CMASK] &&
	    !check_text(table, event, FIELD_BRIEF, event->brief))
		check_text(table, event, FIELD_DETAIL, event->detail);
}
