/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a guest's counts of an event agree with the host's. docs/using/sweep.md gives the rule.
 */
#ifndef VPMU_SWEEP_AGREEMENT_H
#define VPMU_SWEEP_AGREEMENT_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_ROUNDS 15

/* Each round runs the workload once on each side. */
struct rounds {
	unsigned int count;
	uint64_t iterations;
	uint64_t host[MAX_ROUNDS], guest[MAX_ROUNDS], extra_exits[MAX_ROUNDS];
};

enum agreement_kind {
	AGREES,
	NOT_PROVOKED,
	ONLY_ON_HOST,
	ONLY_IN_GUEST,
	GUEST_TOO_LOW,
	GUEST_TOO_HIGH,
};

struct agreement {
	enum agreement_kind kind;
	bool is_clear; /* more rounds would tell no more */
	uint64_t host_low, host_high;
	uint64_t guest;	   /* the median */
	uint64_t min, max; /* what the guest may count */
};

/* A smaller count may come from entering and leaving the workload, or from interrupts. */
uint64_t least_workload_count(uint64_t iterations);
struct agreement judge_rounds(const struct rounds *rounds);

#endif
