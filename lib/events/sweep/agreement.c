// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides whether a guest's median count of an event lies within the range of the host's counts
 * for the same workload, widened for noise and for VM exits. docs/using/sweep.md gives the rule.
 */
#include "events/sweep/agreement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The workload triggers an event if the event occurs at least once in this many iterations. */
#define MAX_ITERATIONS_PER_EVENT 8
/* For each 8 rounds, the host's lowest and highest counts are dropped as outliers. */
#define ROUNDS_PER_OUTLIER 8
/* Allow 1/16 for addresses and paging, which differ in the guest but not between host rounds. */
#define MARGIN_DIVISOR 16
/* However noisy the host is, the guest must reach 1/4 of the host's lowest count. */
#define FLOOR_DIVISOR 4
/* A VM entry may itself count, and the host may have evicted cache lines and predictions. */
#define EVENTS_PER_EXIT 256

uint64_t min_triggered_count(uint64_t iterations)
{
	return iterations / MAX_ITERATIONS_PER_EVENT;
}

static int compare_counts(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static uint64_t nth_smallest(const uint64_t *values, unsigned int count, unsigned int n)
{
	uint64_t sorted[MAX_ROUNDS];

	memcpy(sorted, values, count * sizeof(*values));
	qsort(sorted, count, sizeof(*sorted), compare_counts);
	return sorted[n];
}

static enum agreement_kind classify(const struct agreement *a, uint64_t min_count)
{
	if (a->guest > a->max)
		return a->host_high < min_count ? ONLY_IN_GUEST : GUEST_TOO_HIGH;
	if (a->host_low < min_count)
		return NOT_TRIGGERED;
	if (a->guest < a->min)
		return a->guest ? GUEST_TOO_LOW : ONLY_ON_HOST;
	return AGREES;
}

struct agreement judge_rounds(const struct rounds *rounds)
{
	unsigned int n = rounds->count, outliers = n / ROUNDS_PER_OUTLIER;
	uint64_t low = nth_smallest(rounds->host, n, outliers);
	uint64_t high = nth_smallest(rounds->host, n, n - 1 - outliers);
	uint64_t exits = nth_smallest(rounds->extra_exits, n, n / 2) + 1;
	uint64_t min_count = min_triggered_count(rounds->iterations), noise = high - low;
	struct agreement a = {
		.host_low = low,
		.host_high = high,
		.guest = nth_smallest(rounds->guest, n, n / 2),
		.min = low - MIN(noise + low / MARGIN_DIVISOR, low - low / FLOOR_DIVISOR),
		.max = high + noise + high / MARGIN_DIVISOR + exits * EVENTS_PER_EXIT,
	};

	a.kind = classify(&a, min_count);
	a.is_conclusive = (a.kind == AGREES && noise <= low / MARGIN_DIVISOR) ||
			  (a.kind == NOT_TRIGGERED && high < min_count);
	return a;
}
