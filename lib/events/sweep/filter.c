// SPDX-License-Identifier: GPL-2.0-only
/*
 * The test sweep.filter installs a user's allow or deny list with KVM_SET_PMU_EVENT_FILTER, and
 * checks that a guest counts one event if and only if the list allows it.
 */
#include <inttypes.h>

#include "events/sweep/agreement.h"
#include "events/sweep/filter_list.h"
#include "events/sweep/probe.h"

/* A rare event may count 0 by chance, so it must do so this many times to look denied. */
#define ROUNDS_TO_CALL_DENIED 3

static const char *describe_rule(char *text, const struct listed_event *e)
{
	const char *kind = e->list->allows ? "allow" : "deny";

	if (!e->listed_by && !e->covered_by_name)
		return format_text(text, "the %s list omits it", kind);
	if (e->excluded_by)
		return format_text(text, "the %s list excludes it with %s", kind,
				   e->excluded_by->text);
	if (!e->listed_by)
		return format_text(text, "the %s list names %s, which KVM cannot tell from it",
				   kind, e->covered_by_name->text);
	if (e->listed_by->kind == ENTRY_NAME)
		return format_text(text, "the %s list names it", kind);
	return format_text(text, "the %s list has %s", kind, e->listed_by->text);
}

static struct quantity count_with_list(struct probe *p, const struct filter_list *list,
				       unsigned int round)
{
	vmm_set_filter(p->guest, &list->filter);
	return in_events(probe_guest(p, SHORT_WORKLOAD, round));
}

/* A count of 0 under the list means nothing unless the event counts without it. */
static bool counts_without_list(struct probe *p, unsigned int round)
{
	uint64_t count;

	vmm_lift_filter(p->guest);
	count = probe_guest(p, SHORT_WORKLOAD, round);
	test_measure(p->t, "sweep.unfiltered", in_events(count));
	if (count >= min_triggered_count(SHORT_WORKLOAD))
		return true;
	if (!probe_is_starved(p))
		test_skip(p->t, NOT_TRIGGERED_REASON);
	return false;
}

static void expect_denied(struct probe *p, const struct filter_list *list, const char *rule)
{
	struct quantity count = count_with_list(p, list, 0);

	EXPECT_THAT(p->t, "sweep.denied", IS_EXACTLY(count, 0),
		    TEXT("the event denied, since %s", rule),
		    TEXT("the guest counted %" PRIu64, count.n));
	if (!test_has_verdict(p->t) && counts_without_list(p, 0))
		test_note(p->t, "denied: %s", rule);
}

static void expect_allowed(struct probe *p, const struct filter_list *list, const char *rule)
{
	struct quantity count = QUANTITY(0);

	for (unsigned int round = 0; round < ROUNDS_TO_CALL_DENIED && !count.n; round++) {
		count = count_with_list(p, list, round);
		if (!count.n && !counts_without_list(p, round))
			return;
	}
	if (EXPECT_COUNT(p->t, "sweep.allowed", IS_AT_LEAST(count, 1),
			 TEXT("the event allowed, since %s", rule),
			 "the guest counts it only without the list"))
		test_note(p->t, "allowed: %s", rule);
}

static void run(struct test_run *t)
{
	const struct listed_event *e = t->args.row;
	char rule[TEXT_SIZE];
	struct probe p;

	if (e->list->filter_length > KVM_PMU_EVENT_FILTER_MAX_EVENTS) {
		test_skip(t, "the list is too long to install");
		return;
	}
	if (!probe_start(&p, t, e->event))
		return;
	describe_rule(rule, e);
	if (filter_allows(&e->list->filter, p.counter, p.code & pmu_event_bits(&t->pmu)))
		expect_allowed(&p, e->list, rule);
	else
		expect_denied(&p, e->list, rule);
}

const struct test sweep_filter_test = {
	.name = "sweep.filter",
	.proves = "With the list installed, a guest counts the event only if the list allows it.",
	.needs = NEEDS_FILTER,
	.per_cpu = true,
	.run = run,
};
