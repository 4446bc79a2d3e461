// SPDX-License-Identifier: GPL-2.0-only
/* "At least 4 uops" in a description should be a counter mask of 4. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "events/lint/lint.h"
#include "events/text.h"

#define MAX_THRESHOLD 255

/* The counter counts cycles with at least cmask events; inverted, with fewer than cmask. */
static const struct phrase {
	const char *before, *after; /* the number */
	unsigned int excess;	    /* cmask less the number */
	bool inverted;
} phrases[] = {
	{ "at least ", "", 0, false },	{ "", " or more", 0, false },
	{ "more than ", "", 1, false }, { "greater than ", "", 1, false },
	{ "less than ", "", 0, true },	{ "fewer than ", "", 0, true },
	{ "at most ", "", 1, true },	{ "", " or less", 1, true },
	{ "", " or fewer", 1, true },
};

struct threshold {
	const struct phrase *phrase; /* NULL: none */
	unsigned long number;
};

static struct threshold threshold_at(const char *text, const char *digits)
{
	struct threshold found = { 0 };
	char *end;

	found.number = strtoul(digits, &end, 10);
	if (found.number > MAX_THRESHOLD || isalpha((unsigned char)*end))
		return found;
	for (size_t i = 0; i < COUNT_OF(phrases); i++) {
		size_t length = strlen(phrases[i].before);

		if ((size_t)(digits - text) >= length &&
		    after_prefix(digits - length, phrases[i].before) &&
		    after_prefix(end, phrases[i].after))
			found.phrase = &phrases[i];
	}
	return found;
}

/* The first threshold in @text, unless any of them agrees with the encoding. */
static struct threshold find_wrong_threshold(const char *text,
					     const struct event_encoding *encoding)
{
	struct threshold first = { 0 };

	for (const char *c = text; (c = strpbrk(c, "0123456789")); c++) {
		struct threshold found;

		if (c != text && isalnum((unsigned char)c[-1]))
			continue;
		found = threshold_at(text, c);
		/* A phrase whose sense is not that of the invert bit is about something else. */
		if (!found.phrase || found.phrase->inverted != !!encoding->field[FIELD_INVERT])
			continue;
		if (found.number + found.phrase->excess == encoding->field[FIELD_CMASK])
			return (struct threshold){ 0 };
		if (!first.phrase)
			first = found;
	}
	return first;
}

static bool check_text(const struct table_event *event, enum event_field field, const char *text,
		       struct lint_findings *findings)
{
	struct threshold wrong = find_wrong_threshold(text, &event->written);

	if (wrong.phrase)
		flag_event(findings, CHECK_THRESHOLD, event, field,
			   "the text says \"%s%lu%s\", but the counter mask is %" PRIu64,
			   wrong.phrase->before, wrong.number, wrong.phrase->after,
			   event->written.field[FIELD_CMASK]);
	return wrong.phrase;
}

void lint_thresholds(const struct event_table *table, struct lint_findings *findings)
{
	for (size_t i = 0; i < table->nr_events; i++) {
		const struct table_event *event = &table->events[i];

		if (event->written.field[FIELD_CMASK] &&
		    !check_text(event, FIELD_BRIEF, event->brief, findings))
			check_text(event, FIELD_DETAIL, event->detail, findings);
	}
}
