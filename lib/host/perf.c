// SPDX-License-Identifier: GPL-2.0-only
/* Opens and reads host perf events for the calling thread. */
#include "vpmu/perf.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/probe.h"

int perf_open(struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	return (int)syscall(SYS_perf_event_open, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_open_pinned(uint64_t code)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW,
					.config = code,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.exclude_guest = 1 };

	return perf_open(&attr);
}

/* A pinned event that could not be scheduled reads as the end of its file. */
bool perf_read(int fd, uint64_t *count)
{
	return read(fd, count, sizeof(*count)) == sizeof(*count);
}

uint64_t perf_fixed_code(struct counter c)
{
	enum event_id event = fixed_counter_event(c);

	if (event_is_exact(event) || event == EVENT_CYCLES)
		return arch_events[event].intel;
	/* Perf names any other fixed counter by a pseudo-encoding: event 0, umask index + 1. */
	return (uint64_t)(c.index + 1) << EVENTSEL_UMASK_SHIFT;
}

int perf_pmu_type(const char *name)
{
	return (int)strtol(FIRST_LINE(TEXT(PERF_PMUS "/%s/type", name)) ?: "-1", NULL, 10);
}
