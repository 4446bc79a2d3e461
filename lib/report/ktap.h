/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints KTAP a test at a time, so that a run can show each case as it ends. */
#ifndef VPMU_REPORT_KTAP_H
#define VPMU_REPORT_KTAP_H

#include "report/document.h"
#include "util/names.h"

struct ktap {
	FILE *out;
	struct name_set names; /* of the tests so far, as LAVA spells them; the caller frees it */
};

void ktap_print_plan(const struct ktap *ktap, size_t nr_tests);
/* Prints each row as "# label: text". */
void ktap_print_rows(const struct ktap *ktap, const struct list *rows);
void ktap_print_test(struct ktap *ktap, const char *name, enum ci_result result);
/* Ends a stream that has fewer tests than its plan. */
void ktap_bail_out(const struct ktap *ktap, const char *reason);

#endif
