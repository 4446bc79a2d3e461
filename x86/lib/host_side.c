// SPDX-License-Identifier: GPL-2.0-only
/*
 * What several tests do on the host beside a guest: count with host perf, and read sysfs. A
 * quantity is a measured number, in .n, with its unit. A meter is one of a guest's counters.
 */
#include <stdio.h>

#include "host_side.h"

struct host_event count_host_branches(struct test_run *t)
{
	return host_event_open(t, pmu_event_code(&t->pmu, EVENT_BRANCHES));
}

/* observe_host_event() gives -1 for a pinned event that perf could not give a hardware counter. */
bool host_event_was_scheduled(struct quantity count)
{
	return (int64_t)count.n >= 0;
}

/* No fixed counter can count branches, so each of these events takes a GP counter. */
struct host_events occupy_host_gp_counters(struct test_run *t)
{
	struct host_events events = { .count = t->host->hardware.nr_gp };

	for (unsigned int i = 0; i < events.count; i++)
		events.each[i] = count_host_branches(t);
	return events;
}

void release_host_gp_counters(struct host_events *events)
{
	for (unsigned int i = 0; i < events->count; i++)
		host_event_close(&events->each[i]);
}

struct quantity count_gained_during_host_work(struct meter *m)
{
	uint32_t msr = pmu_counter_msr_for_vmm(guest_pmu(m->guest), m->counter);
	struct quantity before = observe_vmm_msr(m->guest, msr);

	host_work();
	return quantity_in(quantity_minus(observe_vmm_msr(m->guest, msr), before), m->count.unit);
}

bool file_starts_with(const char *path, char first)
{
	FILE *file = fopen(path, "re");
	bool matches = file && fgetc(file) == first;

	if (file)
		fclose(file);
	return matches;
}
