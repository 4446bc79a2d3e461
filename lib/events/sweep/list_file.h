/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An operator's allow or deny list, as it is written:
 *
 *	deny			# or "allow"
 *	LONGEST_LAT_CACHE.MISS	# then one entry a line
 *
 * or as JSON: {"action": "deny", "events": ["LONGEST_LAT_CACHE.MISS"]}
 */
#ifndef VPMU_SWEEP_LIST_FILE_H
#define VPMU_SWEEP_LIST_FILE_H

#include "events/sweep/list_entry.h"

#define MAX_LIST_ENTRIES 4096

struct list_file {
	const char *path;
	bool allows;
	bool is_masked; /* it needs KVM_PMU_EVENT_FLAG_MASKED_EVENTS */
	/* Each once, whatever its case. None is still an ENTRY_NUMBER or an ENTRY_FLAGS. */
	struct list_entry *entries;
	size_t count;
	/* A number taken as plain among masked ones, which a VMM may have meant as masked too. */
	const struct list_entry *doubtful;
};

/* Keeps @path. On failure, sets *@error, which the caller frees. Release @list either way. */
bool list_file_read(struct list_file *list, const char *path, char **error);
void list_file_release(struct list_file *list);

#endif
