/* SPDX-License-Identifier: GPL-2.0-only */
/* Results and assertions for the tests of lib/results. */
#ifndef VPMU_SAMPLE_RESULTS_H
#define VPMU_SAMPLE_RESULTS_H

#include "unit.h"

#include "report/reporter.h"
#include "results/result.h"

/* A complete run of no cases, on an Intel host with Linux 6.1.95. */
struct run_result sample_run(void);

#define ADD_CASE(run, ...) sample_add_case(run, &(struct case_result){ __VA_ARGS__ })
struct case_result *sample_add_case(struct run_result *run, const struct case_result *c);
/* A failure with a trace, and passes that were measured, retried and left in doubt. */
void sample_add_evidence(struct run_result *run);

/* Calls reporter_replay() with @out in place of stdout. */
int replay_into(const struct reporter_options *options, const struct run_result *run, FILE *out);
/* What the reporter prints; the caller frees it. */
char *sample_output(const struct run_result *run, const struct reporter_options *options);

size_t count_occurrences(const char *text, const char *part);
void assert_has_text(const char *text, const char *part);
void assert_lacks_text(const char *text, const char *part);

#endif
