/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that lasts for one execution of a case, and is then freed all at once. */
#ifndef VPMU_SCRATCH_H
#define VPMU_SCRATCH_H

#include "vpmu/util.h"

/* The memory is not zeroed. */
void *scratch_alloc(size_t size);
/* Returns NULL for NULL. */
const char *scratch_copy(const char *text);
const char *scratch_printf(const char *format, ...) PRINTF_LIKE(1, 2);
const char *scratch_vprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* Ends the life of all scratch memory. Its addresses are reused only after the next call. */
void scratch_start_over(void);

#endif
