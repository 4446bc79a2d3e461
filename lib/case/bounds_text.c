// SPDX-License-Identifier: GPL-2.0-only
/* Bounds in words. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "case/account.h"
#include "vpmu/util.h"

static const struct {
	const char *allowance, *words;
} terms[NR_COUNT_TERMS] = {
	[TERM_LOOPS] = { NULL, "from the loop" },
	[TERM_OTHER_STEPS] = { NULL, "from the steps around it" },
	[TERM_CROSSINGS] = { "crossings", "from crossing rings" },
	[TERM_FAULTS] = { "faults", "from delivering faults" },
	[TERM_DIRECT_WRITES] = { "direct-writes", "from WRMSRs that need not exit" },
	[TERM_PMIS] = { "pmi-handler", "from the PMI handler" },
	[TERM_ENTRIES] = { NULL, "from VM entries" },
	[TERM_EXTRA_EXITS] = { "extra-exits", "from exits that no step caused" },
	[TERM_FAR_BRANCHES] = { "far-branches", "from miscounted far branches" },
	[TERM_NESTED_ENTRIES] = { "nested-entries", "from entering L2" },
};

const char *allowance_name(const struct bounds *bounds, enum count_term term)
{
	return term == TERM_ENTRIES && bounds->erratum ? bounds->erratum->name :
							 terms[term].allowance;
}

static const char *describe_range(char *text, int64_t min, int64_t max)
{
	if (min == max)
		return format_text(text, "%" PRId64, min);
	return format_text(text, "%" PRId64 " to %" PRId64, min, max);
}

const char *describe_bounds(char *text, const struct bounds *bounds)
{
	return describe_range(text, (int64_t)bounds->min, (int64_t)bounds->max);
}

const char *describe_sum(char *text, const struct bounds *bounds)
{
	unsigned int count = 0;
	int64_t total = 0;

	*text = '\0';
	for (int term = 0; term < NR_COUNT_TERMS; term++) {
		int64_t min = bounds->terms[term].min, max = bounds->terms[term].max;
		bool no_loop = term == TERM_OTHER_STEPS && !count;
		size_t used = strlen(text);
		char range[TEXT_SIZE];

		if (!min && !max)
			continue;
		snprintf(text + used, TEXT_SIZE - used, "%s%s %s", count++ ? ", " : "",
			 describe_range(range, min, max),
			 no_loop ? "from single steps" : terms[term].words);
		total += max;
	}
	/* A counter that also counted an event which is not exact has more than its terms. */
	if (count < 2 || total != (int64_t)bounds->max)
		*text = '\0';
	return text;
}
