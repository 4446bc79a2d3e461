// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/agreement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_ITERATIONS_PER_EVENT 8
#define ROUNDS_PER_OUTLIER	 8 /* at each end */
/* The two sides differ in addresses and paging, which no repeat on the host can show. */
#define MARGIN_DIVISOR 16
/* However noisy the host is, a guest that counts next to nothing does not agree with it. */
#define FLOOR_DIVISOR 4
/* A VM entry may itself count, and the host may have evicted lines and predictions. */
#define EVENTS_PER_EXIT 256

uint64_t least_workload_count(uint64_t iterations)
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

static enum agreement_kind classify(const struct agreement *a, uint64_t provoked)
{
	if (a->guest > a->max)
		return a->host_high < provoked ? ONLY_IN_GUEST : GUEST_TOO_HIGH;
	if (a->host_low < provoked)
		return NOT_PROVOKED;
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
	uint64_t provoked = least_workload_count(rounds->iterations), noise = high - low;
	struct agreement a = {
		.host_low = low,
		.host_high = high,
		.guest = nth_smallest(rounds->guest, n, n / 2),
		.min = low - MIN(noise + low / MARGIN_DIVISOR, low - low / FLOOR_DIVISOR),
		.max = high + noise + high / MARGIN_DIVISOR + exits * EVENTS_PER_EXIT,
	};

	a.kind = classify(&a, provoked);
	a.is_clear = (a.kind == AGREES && noise <= low / MARGIN_DIVISOR) ||
		     (a.kind == NOT_PROVOKED && high < provoked);
	return a;
}
