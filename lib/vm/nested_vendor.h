/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What VMX and SVM each do in their own way, to let a guest (L1) run a guest of its own (L2). An op
 * is a few instructions of guest code, and a field is one of the VMCS or VMCB.
 */
#ifndef VPMU_NESTED_VENDOR_H
#define VPMU_NESTED_VENDOR_H

#include "case/nested_ops.h"
#include "vm/internal.h"

#define NR_L2_EXITS (L2_EXIT_NMI + 1)

/* The low byte of a segment's access rights: present, ring 0 and accessed. */
#define ATTRIBUTES_CODE 0x9b
#define ATTRIBUTES_DATA 0x93
#define TABLE_LIMIT	0xfff
#define DR7_RESET	0x400

/* A field is set to @value; or, if @op is given, by that op, to a value such as L1's own CR3. */
struct field_setting {
	uint32_t field;
	uint64_t value;
	const struct op *op;
};

struct nested_vendor {
	void (*enable)(struct guest *g);
	const struct field_setting *settings;
	size_t nr_settings;

	void (*enter)(struct guest *g);
	const struct op *leave;
	/* Sets the intercept of any exit but RDMSR and WRMSR, which use the MSR bitmap. */
	void (*intercept)(struct guest *g, enum l2_exit exit);
	unsigned int (*bit_in_bitmap)(uint32_t msr, bool write);

	uint32_t reason_field;
	uint32_t reasons[NR_L2_EXITS];
};

extern const struct nested_vendor nested_vmx, nested_svm;

#endif
