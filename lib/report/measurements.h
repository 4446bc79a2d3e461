/* SPDX-License-Identifier: GPL-2.0-only */
/* The range of each measurement and allowance over a fleet's hosts. */
#ifndef VPMU_REPORT_MEASUREMENTS_H
#define VPMU_REPORT_MEASUREMENTS_H

#include <stdio.h>

#include "report/describe.h"

/* Zeroed, this is empty. */
struct case_ranges {
	struct case_result widest; /* only its measurements and allowances are used */
	size_t *nr_hosts;	   /* for each measurement */
};

void case_ranges_add(struct case_ranges *ranges, const struct case_result *c);
/* "pmi.position: 193 to 260 iterations (must be 185 to 1200) on 3 hosts" */
void put_range(FILE *out, const struct case_ranges *ranges, size_t number);
/* "measured" and "allowed", if the case has either. */
struct details describe_ranges(const struct case_ranges *ranges);
void case_ranges_free(struct case_ranges *ranges);

#endif
