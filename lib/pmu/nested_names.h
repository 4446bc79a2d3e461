/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of vpmu/nested_fields.h by name, for messages, traces and reproducers. */
#ifndef VPMU_NESTED_NAMES_H
#define VPMU_NESTED_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* "GUEST_CR3", or "EXIT_MSR_STORE_LIST + 0x8". It fills @text, of TEXT_SIZE. */
const char *nested_field_symbol(char *text, uint32_t field);
bool nested_field_value(const char *name, uint64_t *value);

#endif
