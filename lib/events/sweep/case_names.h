/* SPDX-License-Identifier: GPL-2.0-only */
/* Case names for events, whose own names may be any text. */
#ifndef VPMU_SWEEP_CASE_NAMES_H
#define VPMU_SWEEP_CASE_NAMES_H

#include "util/multimap.h"

/* Starts zeroed. */
struct case_namer {
	struct multimap uses; /* an item for each use of a name, with "_" for "." */
};

/*
 * "@test.@event" in [a-z0-9_.-]. It gains "-2", "-3" and so on where it would equal an earlier
 * name once "." became "_". The caller frees it.
 */
char *case_name_for(struct case_namer *namer, const char *test, const char *event);
void case_namer_release(struct case_namer *namer);

#endif
