// SPDX-License-Identifier: GPL-2.0-only
/* A VM's event filter, and the end of its MSR filter. */
#include <sys/mman.h>

#include "case/scratch.h"
#include "case/script.h"
#include "case/trace.h"
#include "host/limits.h"
#include "util/buffer.h"
#include "vm/machine.h"

#define EVENTS_IN_A_LINE 8

static_assert(sizeof(struct filter) <= PAGE_SIZE, "a filter fits before the unreadable page");

static const char *action_name(char *text, uint32_t action)
{
	if (action == KVM_PMU_EVENT_ALLOW)
		return "KVM_PMU_EVENT_ALLOW";
	return action == KVM_PMU_EVENT_DENY ? "KVM_PMU_EVENT_DENY" :
					      format_text(text, "%#x", action);
}

/* @count events from @first on, with commas between them. */
static const char *list_events(const struct filter *filter, size_t first, size_t count)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);
	const char *list;

	for (size_t i = first; i < first + count; i++)
		fprintf(out, "%s%#lx", i == first ? "" : ", ", filter->events[i]);
	list = scratch_copy(buffer_close(&buffer));
	free(buffer.text);
	return list;
}

/* A bad filter may claim any number. */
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
	char action[TEXT_SIZE];

	trace_line("VMM", "  %s, flags %#x, fixed counters %#x, %u events%s",
		   action_name(action, filter->action), filter->flags, filter->fixed_bitmap,
		   filter->nr_events,
		   readable < sizeof(*filter) ? TEXT("; only %zu bytes are readable", readable) :
						"");
	for (size_t i = 0; i < count; i += EVENTS_IN_A_LINE)
		trace_line("VMM", "  %s",
			   list_events(filter, i, min_t(size_t, count - i, EVENTS_IN_A_LINE)));
}

static const char *filter_code(const struct filter *filter)
{
	size_t count = events_worth_showing(filter);
	char action[TEXT_SIZE];

	return scratch_printf(
		"&(struct filter){ .action = %s%s%s, .nr_events = %u%s }",
		action_name(action, filter->action),
		filter->flags ? TEXT(", .flags = %#x", filter->flags) : "",
		filter->fixed_bitmap ? TEXT(", .fixed_counter_bitmap = %#x", filter->fixed_bitmap) :
				       "",
		filter->nr_events,
		count ? scratch_printf(", .events = { %s }", list_events(filter, 0, count)) : "");
}

int machine_pass_filter(struct machine *machine, const struct filter *filter)
{
	machine->has_had_filter = true;
	if (ioctl(machine->vm->fd, KVM_SET_PMU_EVENT_FILTER, filter))
		return errno;
	machine->filtered = true;
	machine->filter_is_stale = false;
	return 0;
}

static int pass_first_bytes(struct machine *machine, const struct filter *filter, size_t readable)
{
	char *pages = mmap(NULL, 2 * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	int error;

	if (pages == MAP_FAILED || mprotect(pages + PAGE_SIZE, PAGE_SIZE, PROT_NONE))
		give_up_for_lack("cannot map two pages", errno);
	error = machine_pass_filter(machine,
				    memcpy(pages + PAGE_SIZE - readable, filter, readable));
	munmap(pages, 2 * PAGE_SIZE);
	return error;
}

struct quantity machine_set_filter(struct machine *machine, const struct filter *filter,
				   size_t readable)
{
	bool whole = readable >= sizeof(*filter);
	int error = whole ? machine_pass_filter(machine, filter) :
			    pass_first_bytes(machine, filter, readable);

	if (!error)
		machine->filter = *filter;
	if (trace_is_on())
		trace_filter(filter, readable);
	if (whole)
		return RETURNED(error, "error", "set_filter(%s, %s)", machine->name_in_reproducer,
				filter_code(filter));
	return RETURNED(error, "error", "set_unreadable_filter(%s, %zu, %s)",
			machine->name_in_reproducer, readable, filter_code(filter));
}

void machine_lift_filter(struct machine *machine)
{
	static const struct filter deny_nothing = { .action = KVM_PMU_EVENT_DENY };
	int error;

	if (!machine->filtered)
		return;
	error = (int)machine_set_filter(machine, &deny_nothing, sizeof(deny_nothing)).n;
	TEST_ASSERT(!error, "cannot lift the event filter: %s", strerror(error));
	machine->filtered = false;
}

void machine_lift_msr_filter(struct machine *machine)
{
	struct kvm_msr_filter none = { .flags = KVM_MSR_FILTER_DEFAULT_ALLOW };

	if (machine->denies_an_msr)
		vm_ioctl(machine->vm, KVM_X86_SET_MSR_FILTER, &none);
	machine->denies_an_msr = false;
}
