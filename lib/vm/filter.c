// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sets and removes a VM's PMU event filter and its MSR filter. Each change also goes into the trace
 * that --trace prints, and into a reproducer (the C program that "vpmu-check reproduce" prints).
 */
#include "vm/internal.h"

#define EVENTS_IN_A_LINE 8

static_assert(sizeof(struct filter) <= PAGE_SIZE, "a filter fits before the unreadable page");

static const struct filter deny_nothing = { .action = KVM_PMU_EVENT_DENY };

static const char *action_name(uint32_t action)
{
	if (action == KVM_PMU_EVENT_ALLOW)
		return "KVM_PMU_EVENT_ALLOW";
	return action == KVM_PMU_EVENT_DENY ? "KVM_PMU_EVENT_DENY" : scratch_printf("%#x", action);
}

/* Returns the events from index @first to just before @end, with commas between them. */
static const char *list_events(const struct filter *filter, size_t first, size_t end)
{
	char *list = scratch_alloc((end - first) * sizeof(", 0x0123456789abcdef")), *next = list;

	for (size_t i = first; i < end; i++)
		next += sprintf(next, "%s%#lx", i == first ? "" : ", ", filter->events[i]);
	return list;
}

/* An invalid filter may claim any number of events. This also leaves out trailing zeros. */
static size_t events_worth_showing(const struct filter *filter)
{
	size_t count = min_t(size_t, filter->nr_events, COUNT_OF(filter->events));

	while (count > 1 && !filter->events[count - 1])
		count--;
	return count;
}

static void trace_filter(const struct filter *filter, size_t readable)
{
	size_t count = events_worth_showing(filter);

	TRACE("VMM", "  %s, flags %#x, fixed counters %#x, %u events%s",
	      action_name(filter->action), filter->flags, filter->fixed_bitmap, filter->nr_events,
	      readable < sizeof(*filter) ? TEXT("; only %zu bytes are readable", readable) : "");
	for (size_t i = 0; i < count; i += EVENTS_IN_A_LINE)
		TRACE("VMM", "  %s", list_events(filter, i, min(i + EVENTS_IN_A_LINE, count)));
}

static const char *filter_code(const struct filter *filter)
{
	size_t count = events_worth_showing(filter);

	return scratch_printf(
		"&(struct filter){ .action = %s%s%s, .nr_events = %u%s }",
		action_name(filter->action),
		filter->flags ? TEXT(", .flags = %#x", filter->flags) : "",
		filter->fixed_bitmap ? TEXT(", .fixed_bitmap = %#x", filter->fixed_bitmap) : "",
		filter->nr_events,
		count ? scratch_printf(", .events = { %s }", list_events(filter, 0, count)) : "");
}

struct quantity set_event_filter(struct vm *vm, const struct filter *filter, size_t readable)
{
	bool whole = readable >= sizeof(*filter);
	int error =
		whole ? vm_set_filter(vm, filter) : vm_set_unreadable_filter(vm, readable, filter);

	vm->has_had_filter = true;
	if (!error) {
		vm->filter = *filter;
		vm->has_filter = true;
		vm->filter_is_of_earlier_case = false;
	}
	if (trace_is_on)
		trace_filter(filter, readable);
	return REPRODUCER_RESULT(error, "error", "vm_set_%sfilter(%s, %s%s)",
				 whole ? "" : "unreadable_", vm->variable,
				 whole ? "" : TEXT("%zu, ", readable), filter_code(filter));
}

void lift_event_filter(struct vm *vm)
{
	int error = vm->has_filter ? (int)set_event_filter(vm, &deny_nothing, SIZE_MAX).n : 0;

	TEST_ASSERT(!error, "cannot lift the event filter: %s", strerror(error));
	vm->has_filter = false;
}

/* Each function below first runs the steps that the test has queued for the guest's vCPU. */

struct quantity vmm_try_filter_bytes(struct guest *g, const struct filter *filter, size_t readable)
{
	guest_run(g);
	return set_event_filter(g->vm, filter, readable);
}

void vmm_set_filter(struct guest *g, const struct filter *filter)
{
	struct quantity error = vmm_try_filter_bytes(g, filter, sizeof(*filter));

	EXPECT_SETUP(g->t, "filter.set", IS_EXACTLY(error, 0),
		     TEXT("KVM_SET_PMU_EVENT_FILTER accepts a valid list of %u events",
			  filter->nr_events),
		     strerrorname_np((int)error.n));
}

void vmm_lift_filter(struct guest *g)
{
	vmm_set_filter(g, &deny_nothing);
}

void vmm_deny_msr(struct guest *g, uint32_t msr)
{
	guest_run(g);
	g->vm->denies_an_msr = true;
	vm_deny_msr(g->vm, msr);
	TRACE("VMM", "  denies %s", msr_name(msr).text);
	REPRODUCER_DO("vm_deny_msr(%s, %s)", g->vm->variable, msr_symbol(msr).text);
}
