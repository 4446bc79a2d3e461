/* SPDX-License-Identifier: GPL-2.0-only */
/* One entry of an allow or deny list, in any of the ways that people and VMMs write it. */
#ifndef VPMU_SWEEP_LIST_ENTRY_H
#define VPMU_SWEEP_LIST_ENTRY_H

#include <stdint.h>

#include "events/location.h"

enum entry_kind {
	ENTRY_NAME,   /* LONGEST_LAT_CACHE.MISS */
	ENTRY_NUMBER, /* 0x412e: plain or masked, as the whole list decides */
	ENTRY_PLAIN,  /* event=0x2e,umask=0x41 */
	ENTRY_MASKED, /* event=0x2e,mask=0xf0,match=0x40 */
	ENTRY_FIXED,  /* fixed2, or fixed_counter_bitmap=0x4 */
	ENTRY_FLAGS,  /* flags=1, which is the filter's and no entry of it */
};

struct list_entry {
	enum entry_kind kind;
	char *text;	/* as written */
	uint64_t value; /* as KVM_SET_PMU_EVENT_FILTER takes it; 0 for a name */
	struct location where;
};

/* Sets the kind and the value from @entry->text. */
bool list_entry_parse(struct list_entry *entry, char **error);

#endif
