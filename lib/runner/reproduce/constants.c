// SPDX-License-Identifier: GPL-2.0-only
/* The suite's own values for the names that a reproducer uses, so that the two cannot differ. */
#include <ctype.h>
#include <string.h>

#include "pmu/msr_names.h"
#include "pmu/nested_names.h"
#include "runner/reproduce/source_text.h"
#include "vm/host_work.h"
#include "vpmu/abi.h"

/* clang-format off */
#define CONSTANT(name) { #name, name }
/* clang-format on */

static const struct {
	const char *name;
	uint64_t value;
} constants[] = {
	CONSTANT(AREA_HANDLER_WRITES),
	CONSTANT(AREA_NR_HANDLER_WRITES),
	CONSTANT(AREA_PMI_ITERATIONS_LEFT),
	CONSTANT(AREA_PMI_NMIS),
	CONSTANT(AREA_PMI_STEP),
	CONSTANT(AREA_PMI_VECTORS),
	CONSTANT(AREA_SCRATCH),
	CONSTANT(AREA_STEPS),
	CONSTANT(DB_VECTOR),
	CONSTANT(DEBUG_STORE_PAGE),
	CONSTANT(DEBUG_STORE_SIZE),
	CONSTANT(EXTENDED_ECX_PERFCTR_CORE),
	CONSTANT(FAULT_STUB_SIZE),
	CONSTANT(FEATURES_ECX_PDCM),
	CONSTANT(GUEST_CR0_BITS),
	CONSTANT(GUEST_CR4_BITS),
	CONSTANT(GUEST_FLAGS),
	CONSTANT(HANDLER_WRITE_SIZE),
	CONSTANT(HIGH_MEMORY),
	CONSTANT(HIGH_MEMORY_SIZE),
	CONSTANT(HOST_LOOP_LENGTH),
	CONSTANT(HOST_SYSCALLS),
	CONSTANT(MAX_HANDLER_WRITES),
	CONSTANT(MAX_STEPS),
	CONSTANT(MMIO_DEVICE),
	CONSTANT(MORE_FEATURES_EBX_TSX),
	CONSTANT(NESTED_PAGES),
	CONSTANT(NESTED_SIZE),
	CONSTANT(NMI_VECTOR),
	CONSTANT(NR_EXCEPTIONS),
	CONSTANT(ODD_LIST_OFFSET),
	CONSTANT(PORT_DEVICE),
	CONSTANT(PORT_STORM),
	CONSTANT(PORT_YIELD),
	CONSTANT(SCRATCH_SIZE),
	CONSTANT(SEGMENT_KERNEL_CODE),
	CONSTANT(SEGMENT_KERNEL_DATA),
	CONSTANT(SEGMENT_TSS),
	CONSTANT(SEGMENT_USER_DATA),
	CONSTANT(STEP_CODE),
	CONSTANT(STEP_FAULT),
	CONSTANT(STEP_ITERATIONS),
	CONSTANT(STEP_RAX),
	CONSTANT(STEP_RCX),
	CONSTANT(STEP_RDX),
	CONSTANT(STEP_SIZE),
	CONSTANT(STORM_PMIS),
	CONSTANT(VECTOR_PMI),
	CONSTANT(VECTOR_TO_KERNEL),
	CONSTANT(X86_EFLAGS_TF),
};

void add_identifiers(struct name_set *names, const char *text)
{
	while (*text) {
		int length = 0;

		while (isalnum((unsigned char)text[length]) || text[length] == '_')
			length++;
		if (length && !isdigit((unsigned char)*text))
			name_set_take(names, xasprintf("%.*s", length, text));
		text += length ?: 1;
	}
}

void put_defines(FILE *out, const struct name_set *names)
{
	uint64_t value;
	size_t number;

	for (size_t i = 0; i < names->count; i++)
		if (isupper((unsigned char)*names->names[i]) &&
		    (msr_symbol_value(names->names[i], &value) ||
		     nested_field_value(names->names[i], &value)))
			fprintf(out, "#define %-38s %#lx\n", names->names[i], value);
	fputc('\n', out);
	for (size_t i = 0; i < COUNT_OF(constants); i++)
		if (name_set_find(names, constants[i].name, &number))
			fprintf(out,
				constants[i].value < NR_EXCEPTIONS ? "#define %-38s %lu\n" :
								     "#define %-38s %#lx\n",
				constants[i].name, constants[i].value);
}

void put_assembler_symbols(FILE *out, const struct name_set *names)
{
	size_t number;

	for (size_t i = 0; i < COUNT_OF(constants); i++)
		if (name_set_find(names, constants[i].name, &number))
			fprintf(out, "\t\".set %s, %#lx\\n\"\n", constants[i].name,
				constants[i].value);
}
