/* SPDX-License-Identifier: GPL-2.0-only */
/* The wording that every output format shares. The caller frees each "char *". */
#ifndef VPMU_DESCRIBE_H
#define VPMU_DESCRIBE_H

#include "results/result.h"

#define MAX_DETAILS 32

struct details {
	struct {
		const char *label;
		char *text;
	} lines[MAX_DETAILS];
	size_t count;
};

/* A failure's trace always shows, a known one's too. Any other needs @verbose. */
bool shows_trace(const struct case_result *c, bool verbose);
/*
 * Expected, observed and so on; with @verbose, the values, measurements and allowances too.
 * @rerun_command precedes the case's name, and may be NULL.
 */
struct details describe_case(const struct case_result *c, const char *rerun_command, bool verbose);
/* How to learn more about @c, in lines to paste. NULL if those commands would not help. */
char *describe_next_steps(const struct case_result *c, const char *rerun_command);
/* Takes over @text, and leaves out an empty one. */
void details_add(struct details *details, const char *label, char *text);
/* Its runs and tries, the failures that were discarded, and any doubt that is left. */
void details_add_tries(struct details *details, const struct case_result *c);
void details_free(struct details *details);
/* One line: "expected 0, observed 1000", or the reason. */
char *describe_outcome(const struct case_result *c);
/* FAIL, FLAKY, SKIP, ... */
const char *case_label(const struct case_result *c);

char *describe_cpu(const struct host_summary *host);
char *describe_kernel(const struct host_summary *host);
char *describe_pmu(const struct pmu_summary *pmu);
char *describe_guest_pmu(const struct host_summary *host);
/* What the bounds allow the CPU, and where that came from. NULL if the result does not say. */
char *describe_biases(const struct host_summary *host);
/* "cpu: host perf on CPU 1 is short by the same 312"; NULL if it has no blame. */
char *describe_blame(const struct case_result *c);
char *describe_counts(const struct status_counts *counts);
char *describe_interruption(const struct run_result *run);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

#endif
