// SPDX-License-Identifier: GPL-2.0-only
/* Converts VMCS encodings, and the addresses of VMCB fields and MSR lists, to names and back. */
#include "pmu/nested_names.h"

#include <string.h>

#include "vpmu/nested_fields.h"
#include "vpmu/util.h"

#define NAME_AND_NUMBER(name, number) { #name, number },
#define VMCS_FIELD(name)	      { #name, name },

/* The VMCS fields, and then the addresses in ascending order. */
static const struct {
	const char *name;
	uint32_t number;
} fields[] = {
#include <vmcs-fields.h>
	MEMORY_FIELDS(NAME_AND_NUMBER)
};

const char *nested_field_symbol(char *text, uint32_t field)
{
	for (size_t i = COUNT_OF(fields); i--;) {
		if (fields[i].number == field)
			return fields[i].name;
		/* A number that is no VMCS encoding is an address, and may lie inside a list. */
		if (fields[i].number < field && fields[i].number >= VMCB(0))
			return format_text(text, "%s + %#x", fields[i].name,
					   field - fields[i].number);
	}
	return format_text(text, "%#x", field);
}

bool nested_field_value(const char *name, uint64_t *value)
{
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (!strcmp(fields[i].name, name)) {
			*value = fields[i].number;
			return true;
		}
	}
	return false;
}
