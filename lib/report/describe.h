/* SPDX-License-Identifier: GPL-2.0-only */
/* Phrases about a host, a case or a run that several commands print. Callers free none. */
#ifndef VPMU_REPORT_DESCRIBE_H
#define VPMU_REPORT_DESCRIBE_H

#include "results/result.h"

char *describe_cpu(const struct host_summary *host);
char *describe_kernel(const struct host_summary *host);
char *describe_pmu(const struct pmu_summary *pmu);
char *describe_guest_pmu(const struct host_summary *host);
/* How far the checks let this CPU miscount and delay a PMI. NULL if the result does not say. */
char *describe_biases(const struct host_summary *host);

/* One line: "expected 0; observed 1000", or the reason for the case's status. */
char *describe_outcome(const struct case_result *c);
/* Who is at fault for a failure ("kvm", "cpu", ...), then the evidence. NULL if nobody is. */
char *describe_blame(const struct case_result *c);
/* FAIL, FLAKY, SKIP and so on. */
const char *case_label(const struct case_result *c);

/* "1320 passed, 62 known, 218 skipped" */
char *describe_counts(const struct status_counts *counts);
/* Why a run that is not complete lacks some or all of its cases. */
char *describe_interruption(const struct run_result *run);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

#endif
