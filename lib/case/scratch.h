/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that lasts as long as a try or a trial does, and is never freed piece by piece. */
#ifndef VPMU_SCRATCH_H
#define VPMU_SCRATCH_H

#include "vpmu/util.h"

/* It is not zeroed. */
void *scratch_alloc(size_t size);
/* Passes NULL through. */
const char *scratch_copy(const char *text);
const char *scratch_printf(const char *format, ...) PRINTF_LIKE(1, 2);
const char *scratch_vprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* No address that was handed out since the last call is used again before the next. */
void scratch_start_over(void);

#endif
