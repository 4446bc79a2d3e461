/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One entry of a list of known issues, which describes a failure that is already understood.
 * known_file.c reads entries and known.c matches failures with them.
 */
#ifndef VPMU_KNOWN_ENTRY_H
#define VPMU_KNOWN_ENTRY_H

#include "results/known.h"

/* Both ends are included. */
struct known_range {
	uint64_t min, max;
	bool is_signed; /* the file gave a negative end */
};

/* A number matches if it is in any of the ranges, or if there are no ranges. */
struct known_ranges {
	struct known_range *ranges;
	size_t nr_ranges;
};

/* One of the numbers that the failed check compared, and the range that it must be in. */
struct known_value {
	char *name;
	struct known_range range;
};

struct known_issue {
	char *list_name; /* for messages: the path of the entry's file, or "the built-in list" */
	bool is_built_in;

	/* These say which failure it is. The strings are globs, and all but ->cases may be NULL. */
	char *cases, *check, *expected, *observed;
	struct known_value *values;
	size_t nr_values;

	/* These say on which hosts it occurs. */
	char *vendor;
	struct known_ranges family, model, stepping, microcode, gp_counters;
	bool has_mediated, mediated; /* if the first is set, the host's vPMU must be of that kind */
	char *from, *below;	     /* versions of Linux; NULL leaves that end open */
	char **fixed_in;	     /* for each stable series, its first release with the fix */
	size_t nr_fixed_in;

	/* These are shown with the failure. */
	char *title, *reason, *fix, *severity, *affects, *advice;
};

static inline bool known_range_has(const struct known_range *range, uint64_t value)
{
	if (range->is_signed)
		return (int64_t)value >= (int64_t)range->min &&
		       (int64_t)value <= (int64_t)range->max;
	return value >= range->min && value <= range->max;
}

/* Returns a copy of @text that names MSRs as early releases did. */
char *with_old_msr_names(const char *text);

#endif
