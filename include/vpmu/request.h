/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a test asks of one step: which op (a few instructions) the guest is to repeat, with which
 * inputs, and what the result must be.
 */
#ifndef VPMU_REQUEST_H
#define VPMU_REQUEST_H

#include "vpmu/ops.h"

/* The results that a step is allowed to have. */
struct outcome {
	bool may_succeed, may_fault;
	unsigned int vector;  /* of the exception that it may raise */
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
	/* The reason for that outcome, for a failure's message; NULL for mere set-up. */
	const char *why;
};

#endif
