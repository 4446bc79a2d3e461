/* SPDX-License-Identifier: GPL-2.0-only */
/* What a test asks of one step. */
#ifndef VPMU_REQUEST_H
#define VPMU_REQUEST_H

#include "vpmu/ops.h"

/* What a step may do. */
struct outcome {
	bool may_succeed, may_fault;
	unsigned int vector;  /* of the fault */
	uint64_t value, mask; /* on success, EDX:EAX & mask == value */
};

/* clang-format off */
#define SUCCEEDS	       ((struct outcome){ .may_succeed = true })
#define RAISES(v)	       ((struct outcome){ .may_fault = true, .vector = (v) })
#define FAULTS		       RAISES(GP_VECTOR)
#define GIVES_BITS(v, m)       ((struct outcome){ .may_succeed = true, .value = (v), .mask = (m) })
#define GIVES(v)	       GIVES_BITS(v, ~UINT64_C(0))
#define OR_FAULTS(outcome)     or_raises(outcome, GP_VECTOR)
/* clang-format on */

static inline struct outcome or_raises(struct outcome outcome, unsigned int vector)
{
	outcome.may_fault = true;
	outcome.vector = vector;
	return outcome;
}

struct request {
	const struct op *op;
	uint64_t iterations; /* 0 means 1 */
	uint32_t ecx;
	uint64_t value; /* in EDX:EAX */
	struct outcome outcome;
	const char *
		why; /* completes "expected ...: ", and is copied; NULL if it only sets the scene */
};

#endif
