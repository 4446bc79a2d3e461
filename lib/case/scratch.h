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

/* Frees all scratch memory. No address in it is reused until this has been called once more. */
void scratch_start_over(void);

#endif
