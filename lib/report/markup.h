/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints XML and HTML in such a way that a name or a message can never become markup. */
#ifndef VPMU_REPORT_MARKUP_H
#define VPMU_REPORT_MARKUP_H

#include <stdio.h>

#include "vpmu/util.h"

/* Like fprintf() with only %s, %zu, %ld and %%. It escapes each string, and takes NULL as "". */
void markup(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
