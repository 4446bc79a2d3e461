/* SPDX-License-Identifier: GPL-2.0-only */
/* What VMX and SVM each do in their own way for vpmu/nested.h. */
#ifndef VPMU_NESTED_VENDOR_H
#define VPMU_NESTED_VENDOR_H

#include "case/nested_ops.h"
#include "vpmu/nested.h"

#define NR_L2_EXITS (L2_EXIT_NMI + 1)

/* Of a flat segment, without the limit's four bits. */
#define ATTRIBUTES_CODE 0x9b
#define ATTRIBUTES_DATA 0x93
#define TABLE_LIMIT	0xfff
#define DR7_RESET	0x400

/* A field gets either a value, or what an op finds in the guest. */
struct field_setting {
	uint32_t field;
	uint64_t value;
	const struct op *op;
};

struct nested_vendor {
	void (*enable)(struct guest *g);
	const struct field_setting *settings;
	size_t nr_settings;

	void (*enter)(struct guest *g, bool first);
	const struct op *leave;
	/* For any but an MSR. */
	void (*intercept)(struct guest *g, enum l2_exit exit);
	unsigned int (*bit_in_bitmap)(uint32_t msr, bool write);

	uint32_t reason_field;
	uint32_t reasons[NR_L2_EXITS];
};

extern const struct nested_vendor nested_vmx, nested_svm;

void l1_fill(struct guest *g, uint32_t field, const struct op *op);

#endif
