// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/change.h"

#include <math.h>
#include <string.h>

#include "util/buffer.h"
#include "vpmu/util.h"

/* A count that is wrong for one reason still varies from run to run. */
#define MOST_GROWTH_OF_A_MISS 2
/* Standard errors. Two samples of one rate of failure differ by more about once in 700 times. */
#define MOST_GROWTH_OF_A_RATE 3

bool case_is_wrong(const struct case_result *c)
{
	return c && (c->status == STATUS_FAIL || c->status == STATUS_TIMEOUT ||
		     c->status == STATUS_KNOWN || case_is_flaky(c));
}

bool case_judged_kvm(const struct case_result *c)
{
	return c && (c->status == STATUS_PASS || case_is_wrong(c));
}

bool case_missed_bounds(const struct case_result *c, struct measurement *missed)
{
	uint64_t observed, min = INT64_MIN, max = INT64_MAX;

	if (!case_value(c, "observed", &observed))
		return false;
	case_value(c, "min", &min);
	case_value(c, "max", &max);
	*missed =
		(struct measurement){ .name = c->check, .value = observed, .min = min, .max = max };
	return missed->value < missed->min || missed->value > missed->max;
}

/* Negative for too few, and 0 if it missed no bound. */
static double miss(const struct case_result *c)
{
	struct measurement m;

	if (!case_missed_bounds(c, &m))
		return 0;
	return (double)m.value - (double)(m.value < m.min ? m.min : m.max);
}

static bool guest_was_lost(const struct case_result *c)
{
	return c->status == STATUS_TIMEOUT || c->crashed;
}

/* The z-test for two proportions. */
static bool fails_more_often(const struct case_result *old, const struct case_result *new)
{
	double pooled, error;

	if (!case_is_flaky(old) || !case_is_flaky(new))
		return false;
	pooled = ((double)old->passes + new->passes) / ((double)old->runs + new->runs);
	error = sqrt(pooled * (1 - pooled) * (1.0 / old->runs + 1.0 / new->runs));
	return (double)old->passes / old->runs - (double)new->passes / new->runs >
	       MOST_GROWTH_OF_A_RATE *error;
}

/* A case shows only its first failure, so an old one can give way to a new bug. Else NULL. */
static const char *new_way_to_fail(const struct case_result *old, const struct case_result *new)
{
	if (!case_is_wrong(old) || !case_is_wrong(new) || guest_was_lost(old))
		return NULL;
	if (guest_was_lost(new))
		return new->crashed ? "it now crashes" : "it now hangs";
	if (old->check && new->check && strcmp(old->check, new->check) != 0)
		return "another check fails";
	if (miss(old) * miss(new) < 0)
		return "it misses its other bound";
	if (miss(old) && fabs(miss(new)) > MOST_GROWTH_OF_A_MISS * fabs(miss(old)))
		return "it is over twice as far from its bounds";
	return fails_more_often(old, new) ? "it fails more often than chance explains" : NULL;
}

bool case_got_worse(const struct case_result *old, const struct case_result *new)
{
	if (!case_is_wrong(new))
		return false;
	return !case_is_wrong(old) || new_way_to_fail(old, new) ||
	       (old->status == STATUS_KNOWN && new->status != STATUS_KNOWN) ||
	       (case_is_flaky(old) && !case_is_flaky(new));
}

enum change_kind classify_change(const struct case_result *old, const struct case_result *new)
{
	if (case_got_worse(old, new))
		return case_is_flaky(new) ? CHANGE_FLAKY : CHANGE_REGRESSED;
	if (!old)
		return CHANGE_NEW;
	if (case_judged_kvm(old) && !case_judged_kvm(new))
		return old->status == STATUS_PASS && new->status == STATUS_SKIP ?
			       CHANGE_PASS_BECAME_SKIP :
			       CHANGE_NO_LONGER_TESTED;
	if (case_is_flaky(old) || case_is_flaky(new))
		return CHANGE_FLAKY;
	if (old->status == new->status)
		return CHANGE_NONE;
	return case_is_wrong(old) && new->status == STATUS_PASS ? CHANGE_FIXED : CHANGE_OTHER;
}

static void put_state(FILE *out, const struct case_result *c)
{
	if (!c)
		fputs("absent", out);
	else if (case_is_flaky(c))
		fprintf(out, "passed %u of %u", c->passes, c->runs);
	else
		fputs(status_name(c->status), out);
}

char *describe_change(const struct case_result *old, const struct case_result *new)
{
	const char *way = new_way_to_fail(old, new);
	const char *reason = new ? new->title ?: new->reason : NULL;
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	put_state(out, old);
	fputs(" -> ", out);
	put_state(out, new);
	if (way)
		fprintf(out, ", and %s", way);
	if (reason)
		fprintf(out, ": %s", reason);
	return buffer_close(&buffer);
}
