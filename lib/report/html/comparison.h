/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VPMU_HTML_COMPARISON_H
#define VPMU_HTML_COMPARISON_H

#include "report/compare/comparison.h"

void comparison_print_html(const struct comparison *comparison, bool verbose, FILE *out);

#endif
