/* SPDX-License-Identifier: GPL-2.0-only */
/* The wording of a case's evidence. The caller frees each text, which is empty if there is none. */
#ifndef VPMU_OUTPUT_EVIDENCE_H
#define VPMU_OUTPUT_EVIDENCE_H

#include <stdio.h>

#include "results/result.h"

/* "observed 16, min 15, max 15" */
char *describe_values(const struct case_result *c);
/* These give a line for each. */
char *describe_measurements(const struct case_result *c);
char *describe_allowances(const struct case_result *c);
char *describe_discarded(const struct case_result *c);

/* "pmi.skid: 3 branches (must be 0 to 40)" */
void put_measurement_text(FILE *out, const struct measurement *m);
/* " branches (must be 0 to 40)" */
void put_unit_and_bounds(FILE *out, const struct measurement *m);

#endif
