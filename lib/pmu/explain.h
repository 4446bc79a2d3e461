/* SPDX-License-Identifier: GPL-2.0-only */
/* What "vpmu-check explain" says about terms and architectural events. */
#ifndef VPMU_EXPLAIN_H
#define VPMU_EXPLAIN_H

#include "vpmu/events.h"

struct topic {
	const char *name;
	const char *text;  /* a newline ends a paragraph */
	const char *cases; /* globs for the cases that test it, separated by spaces; or NULL */
};

/* Ends with a NULL name. */
extern const struct topic terms[];

/* An architectural event. In each text, a newline ends a paragraph. */
struct event_topic {
	const char *counts, *excludes; /* what the event counts, and what it does not */
	const char *bounds;	       /* what the suite requires of its count */
};

extern const struct event_topic event_topics[NR_EVENTS];

#endif
