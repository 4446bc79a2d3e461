// SPDX-License-Identifier: GPL-2.0-only
#include "vm/host_work.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case/script.h"
#include "case/trace.h"
#include "case/try_state.h"
#include "vpmu/cpus.h"
#include "vpmu/perf.h"

/* Those that the thread was allowed before the case moved it. */
static struct cpu_list home;

void host_work(void)
{
	TRACE("VMM", "runs a loop and a few system calls");
	SCRIPT("work_in_host()");
	for (int i = 0; i < HOST_LOOP_LENGTH; i++)
		asm volatile("");
	for (int i = 0; i < HOST_SYSCALLS; i++)
		syscall(SYS_getppid);
}

void host_nap(unsigned int microseconds)
{
	TRACE("VMM", "sleeps for %u microseconds", microseconds);
	SCRIPT("usleep(%u)", microseconds);
	usleep(microseconds);
}

static bool move(struct test_run *t, int cpu)
{
	if (!home.cpus)
		home = cpus_allowed();
	TRACE("VMM", "ties itself to CPU %d", cpu);
	if (run_on_cpu(cpu))
		return true;
	test_error(t, "cannot move to CPU %d: %s", cpu, strerror(errno));
	return false;
}

void host_move_to_cpu(struct test_run *t, int cpu)
{
	SCRIPT("run_on_cpu(%d)", cpu);
	move(t, cpu);
}

void host_start_anew_on_cpu(struct test_run *t, int cpu)
{
	t->try_state->counter_demand.count = t->try_state->blame_inputs.nr_cpus = 0;
	host_move_to_cpu(t, cpu);
}

void host_move_back(void)
{
	if (home.cpus)
		run_on_cpus(&home);
	free(home.cpus);
	home.cpus = NULL;
}

void test_on_one_cpu(struct test_run *t, void (*body)(struct test_run *t))
{
	SCRIPT("run_on_cpu(sched_getcpu())");
	if (move(t, sched_getcpu()))
		body(t);
	host_move_back();
}

static const char *refusal_cause(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return "even root is refused, as by a container or a security module";
	case EINVAL:
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return "the host's perf has no such event on this CPU";
	case EBUSY:
		return "another user of perf has the hardware to itself";
	case EMFILE:
	case ENFILE:
		return "raise the limit on open files";
	case ENOSYS:
		return "the kernel has no perf events, or a seccomp filter hides them";
	default:
		return "the host's perf cannot serve this case";
	}
}

void test_perf_refused(struct test_run *t, int error, enum paranoid_level level)
{
	if ((error == EACCES || error == EPERM) && geteuid())
		test_skip(
			t,
			"perf_event_open: %s; run as root, or set kernel.perf_event_paranoid to %d or less",
			strerror(error), level);
	else
		test_skip(t, "perf_event_open: %s; %s", strerror(error), refusal_cause(error));
}

struct host_event host_event_open(struct test_run *t, uint64_t code)
{
	int fd = perf_open_pinned(code);

	if (fd < 0) {
		test_perf_refused(t, errno, PARANOID_FOR_USER);
		return (struct host_event){ 0 };
	}
	TRACE("VMM", "perf_event_open of event %#lx, pinned and for the host alone = %d", code, fd);
	return (struct host_event){ RETURNED(fd, "event", "open_host_event(%#lx)", code), true };
}

struct host_event host_sampler_open(struct test_run *t, enum host_sampler kind, bool whole_cpu)
{
	uint64_t code = kind == LBR_OWNER ? INTEL_FIXED_VLBR_EVENT :
					    pmu_event_code(&t->host->hardware, EVENT_BRANCHES);
	bool precise = kind == PRECISE_SAMPLES;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_RAW,
		.config = code,
		.sample_period = precise ? HOST_LOOP_LENGTH / 8 : INT32_MAX,
		.sample_type = precise ? PERF_SAMPLE_IP : PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = precise ? 0 : PERF_SAMPLE_BRANCH_ANY,
		.precise_ip = precise ? 2 : 0,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0,
			      whole_cpu ? sched_getcpu() : -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0) {
		test_perf_refused(t, errno, whole_cpu ? PARANOID_FOR_CPU : PARANOID_FOR_USER);
		return (struct host_event){ 0 };
	}
	TRACE("VMM", "perf_event_open of %s for %s, pinned and for the host alone = %d",
	      precise ? "precise samples" : "branch stacks", whole_cpu ? "its CPU" : "itself", fd);
	return (struct host_event){
		RETURNED(fd, "event", "open_sampler(%#lx, /* precise */ %s, /* whole CPU */ %s)",
			 code, precise ? "true" : "false", whole_cpu ? "true" : "false"),
		true
	};
}

uint64_t host_context_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	script.may_be_disturbed = true;
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

void test_excuse_if_switched(struct test_run *t, uint64_t since, const char *cause)
{
	struct failure failure;

	if (t->try_state->status != STATUS_FAIL || t->try_state->failure.crashed ||
	    host_context_switches() == since)
		return;
	try_withdraw_failure(t, &failure);
	test_discard(t, &failure, cause);
	test_disturbed_by(t, cause);
}

struct quantity observe_host_event(const struct host_event *event)
{
	uint64_t count;

	if (!perf_read((int)event->fd.n, &count))
		count = -1;
	TRACE("VMM", "reads perf event %lu -> %ld", event->fd.n, count);
	return OBSERVED(count, "events", "host_count", "read_host_event(%s)", event->fd.code);
}

void host_event_close(struct host_event *event)
{
	if (!event->is_open)
		return;
	TRACE("VMM", "closes perf event %lu", event->fd.n);
	SCRIPT("close(%s)", event->fd.code);
	close((int)event->fd.n);
	event->is_open = false;
}

struct quantity observe_perf_event_id(struct test_run *t)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1 };
	int fd = perf_open(&attr);
	uint64_t id = 0;

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id))
		test_perf_refused(t, errno, PARANOID_FOR_USER);
	if (fd >= 0)
		close(fd);
	TRACE("VMM", "opens and closes a perf event, whose id is %" PRIu64, id);
	return quantity_in(RETURNED(id, "id", "new_perf_event_id()"), "events");
}

struct host_event count_kernel_instructions(struct test_run *t)
{
	uint64_t code = pmu_event_code(&t->host->hardware, EVENT_INSTRUCTIONS);
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW,
					.config = code,
					.pinned = 1,
					.exclude_user = 1,
					.exclude_guest = 1 };
	int fd = perf_open(&attr);

	if (fd < 0) {
		test_perf_refused(t, errno, PARANOID_FOR_KERNEL);
		return (struct host_event){ 0 };
	}
	t->try_state->blame_inputs.config = code;
	TRACE("VMM", "perf_event_open of the host kernel's instructions = %d", fd);
	return (struct host_event){ RETURNED(fd, "event", "open_kernel_event(%#lx)", code), true };
}
