/* SPDX-License-Identifier: GPL-2.0-only */
/* What "explain" says about things that are not tests. */
#ifndef VPMU_TOPICS_H
#define VPMU_TOPICS_H

#include "vpmu/events.h"

struct topic {
	const char *name;
	const char *text;  /* a newline ends a paragraph */
	const char *cases; /* globs for those that cover it, with spaces between them; or NULL */
};

/* Ends with a NULL name. */
extern const struct topic terms[];

/* An MSR, or one for each counter. Every one that msr_find() knows has a topic. */
struct register_topic {
	uint32_t first;
	const char *manual_names; /* of the first, with spaces between them */
	const char *text, *cases;
};

const struct register_topic *register_topic(uint32_t msr);
/* By its number, in hexadecimal or else decimal, or by Linux's or a manual's name in any case. */
bool find_register(const char *word, uint32_t *msr);

/* An architectural event. In each text, a newline ends a paragraph. */
struct event_topic {
	const char *counts, *excludes, *asserts;
};

extern const struct event_topic event_topics[NR_EVENTS];

#endif
