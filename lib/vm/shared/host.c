// SPDX-License-Identifier: GPL-2.0-only
/* Work and perf events of the VMM's own thread. Reproducers copy from this file. */
#include "vm/shared/vmm.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Runs an empty loop and a few system calls. */
void work_in_host(int iterations)
{
	for (int i = 0; i < iterations; i++)
		__asm__ volatile("");
	for (int i = 0; i < 5; i++)
		syscall(SYS_getppid);
}

/* Opens an event for this thread, or for all of the CPU that it is on. Returns -1 on error. */
static int open_event(struct perf_event_attr attr, bool whole_cpu)
{
	attr.size = sizeof(attr);
	return (int)syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0,
			    whole_cpu ? sched_getcpu() : -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A pinned raw event that counts in the host's ring 0 or its ring 3, and never in a guest. */
static struct perf_event_attr host_only_event(uint64_t code, bool in_kernel)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_RAW,
					 .config = code,
					 .pinned = 1,
					 .exclude_user = in_kernel,
					 .exclude_kernel = !in_kernel,
					 .exclude_hv = !in_kernel,
					 .exclude_guest = 1 };
}

int open_counting_event(uint64_t code, bool in_kernel)
{
	return open_event(host_only_event(code, in_kernel), false);
}

/* Samples the host's ring 3 with PEBS; or, if @pebs_period is 0, with the LBRs. */
int open_sampler(uint64_t code, uint64_t pebs_period, bool whole_cpu)
{
	struct perf_event_attr attr = host_only_event(code, false);

	attr.sample_period = pebs_period ?: INT32_MAX;
	attr.sample_type = pebs_period ? PERF_SAMPLE_IP : PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = pebs_period ? 0 : PERF_SAMPLE_BRANCH_ANY;
	attr.precise_ip = pebs_period ? 2 : 0;
	return open_event(attr, whole_cpu);
}

/* Perf numbers all events of the host in one sequence. Returns the next number, or -1 on error. */
long new_perf_event_id(void)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .disabled = 1,
					 .exclude_kernel = 1 };
	int fd = open_event(dummy, false);
	long id = -1;

	if (fd >= 0) {
		ioctl(fd, PERF_EVENT_IOC_ID, &id);
		close(fd);
	}
	return id;
}
