/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides whether a guest's counts of an event agree with the host's, given the host's noise. */
#ifndef VPMU_SWEEP_AGREEMENT_H
#define VPMU_SWEEP_AGREEMENT_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_ROUNDS 15

/* Each round runs a workload of @iterations once in the guest and once on the host. */
struct rounds {
	unsigned int count;
	uint64_t iterations;
	uint64_t host[MAX_ROUNDS], guest[MAX_ROUNDS];
	uint64_t extra_exits[MAX_ROUNDS]; /* VM exits that the guest's code did not cause */
};

enum agreement_kind {
	AGREES,
	NOT_TRIGGERED, /* the workload causes too few of these events to compare */
	ONLY_ON_HOST,
	ONLY_IN_GUEST,
	GUEST_TOO_LOW,
	GUEST_TOO_HIGH,
};

struct agreement {
	enum agreement_kind kind;
	bool is_conclusive; /* more rounds are not needed */
	uint64_t host_low, host_high;
	uint64_t guest;	   /* the median */
	uint64_t min, max; /* what the guest may count */
};

/*
 * The workload triggers an event if the count reaches this. A smaller count may come from entering
 * and leaving the workload, or from interrupts.
 */
uint64_t min_triggered_count(uint64_t iterations);
struct agreement judge_rounds(const struct rounds *rounds);

#endif
