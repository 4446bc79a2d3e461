// SPDX-License-Identifier: GPL-2.0-only
#include "control/control_run.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "vpmu/host_work.h"
#include "vpmu/perf.h"
#include "vpmu/pmi.h"

#define REPEATS		  24
#define LOOP_REPEATS	  500
#define HOST_LOOP_REPEATS 10000
/* If this many PMIs fail to come before any does, none will. */
#define MAX_LOST_PMIS 3
#define DE_VECTOR     0

GUEST_OP(op_divide_by_zero, "div %rcx", .name = "a division by zero");

struct control {
	struct test_run *t;
	struct control_run *run;
	struct guest *guest;
	unsigned int rings;
	int fds[NR_CONTROL_EVENTS];
};

static int open_guest_event(struct control *c, enum event_id event, unsigned int rings,
			    uint64_t period)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW,
					.config = pmu_event_code(&c->t->host->hardware, event),
					.sample_period = period,
					.disabled = period != 0,
					.pinned = 1,
					.exclude_host = 1,
					.exclude_user = !(rings & IN_USER),
					.exclude_kernel = !(rings & IN_KERNEL) };
	int fd = perf_open(&attr);

	if (fd < 0)
		c->run->perf_error = errno;
	return fd;
}

static int64_t read_event(struct control *c, int fd)
{
	uint64_t count = 0;

	c->run->had_no_counter |= !perf_read(fd, &count);
	return (int64_t)count;
}

static bool can_go_on(const struct control *c)
{
	return !c->run->perf_error && !c->run->had_no_counter && !test_has_verdict(c->t);
}

/* It takes a VM, since AMD heeds the guest-only bit only while SVM is on. No guest runs. */
static void count_host_loop(struct control *c)
{
	int fd = open_guest_event(c, EVENT_BRANCHES, IN_USER, 0);

	if (fd < 0)
		return;
	for (int i = 0; i < HOST_LOOP_REPEATS; i++)
		asm volatile("");
	c->run->host_loop = HOST_LOOP_REPEATS;
	c->run->host_loop_seen = read_event(c, fd);
	close(fd);
}

static void close_events(struct control *c)
{
	for (enum control_event event = 0; c->rings && event < NR_CONTROL_EVENTS; event++)
		if (c->fds[event] >= 0)
			close(c->fds[event]);
	c->rings = 0;
}

static void watch_rings(struct control *c, unsigned int rings)
{
	if (rings == c->rings)
		return;
	close_events(c);
	c->rings = rings;
	for (enum control_event event = 0; event < NR_CONTROL_EVENTS; event++)
		c->fds[event] = open_guest_event(c, control_event_id(event), rings, 0);
}

/* Returns how many of its instructions KVM completes, so that the hardware never sees them. */
static int64_t queue_workload(struct guest *g, enum control_workload workload, int64_t repeats)
{
	if (workload == CONTROL_LOOP || workload == CONTROL_ENTRIES) {
		guest_do(g, workload == CONTROL_LOOP ? &op_loop : &op_cpuid, repeats);
		return workload == CONTROL_LOOP ? 0 : repeats;
	}
	for (int64_t i = 0; i < repeats; i++) {
		if (workload == CONTROL_FAULTS) {
			guest_queue(g, &(struct request){ .op = &op_divide_by_zero,
							  .outcome = RAISES(DE_VECTOR) });
		} else if (workload == CONTROL_INJECTED_FAULTS) {
			expect_rdmsr(g, MSR_IA32_MCG_CTL, FAULTS, NULL);
		} else {
			guest_enter_ring(g, RING_USER);
			guest_enter_ring(g, RING_KERNEL);
		}
	}
	return 0;
}

/* What the events have counted so far, less what the account says has retired in their rings. */
static struct slope excess_so_far(struct control *c)
{
	const struct work *work = guest_mark(c->guest);
	struct slope total = { .exits = (int64_t)guest_exits(c->guest) };

	for (enum control_event event = 0; event < NR_CONTROL_EVENTS; event++) {
		uint64_t retired = c->rings == IN_BOTH_RINGS ? work->crossings : 0;

		for (enum ring ring = 0; ring < NR_RINGS; ring++)
			if (c->rings & BIT64(ring))
				retired += event == CONTROL_BRANCHES ? work->in[ring].branches :
								       work->in[ring].instructions;
		total.excess[event] = read_event(c, c->fds[event]) - (int64_t)retired;
	}
	return total;
}

static struct slope measure_slope(struct control *c, enum control_workload workload)
{
	int64_t repeats = workload == CONTROL_LOOP ? LOOP_REPEATS : REPEATS, intercepted[3];
	struct slope totals[3] = { excess_so_far(c) }, slope = { .repeats = repeats };

	for (int times = 1; times <= 2; times++) {
		intercepted[times] = queue_workload(c->guest, workload, times * repeats);
		guest_run(c->guest);
		totals[times] = excess_so_far(c);
	}
	for (enum control_event event = 0; event < NR_CONTROL_EVENTS; event++)
		slope.excess[event] = totals[2].excess[event] - 2 * totals[1].excess[event] +
				      totals[0].excess[event];
	slope.excess[CONTROL_INSTRUCTIONS] += intercepted[2] - intercepted[1];
	slope.exits = totals[2].exits - 2 * totals[1].exits + totals[0].exits;
	return slope;
}

static void measure_slopes(struct control *c)
{
	for (enum control_workload workload = 0; workload < NR_CONTROL_WORKLOADS; workload++) {
		watch_rings(c, workload == CONTROL_ROUND_TRIPS_IN_USER	 ? IN_USER :
			       workload == CONTROL_ROUND_TRIPS_IN_KERNEL ? IN_KERNEL :
									   IN_BOTH_RINGS);
		for (int round = 0; round < CONTROL_ROUNDS && can_go_on(c); round++)
			c->run->slopes[workload][round] = measure_slope(c, workload);
	}
	close_events(c);
}

/* An event that may overflow once is stopped by its PMI, so it ends at its period plus the skid. */
static void measure_skids(struct control *c)
{
	const int64_t length = OVERFLOW_PERIOD + MAX_SKID + OVERFLOW_PERIOD;
	struct control_run *run = c->run;
	unsigned int lost = 0;
	int fd = -1;

	for (int i = 0; i < SKID_SAMPLES && (run->nr_skids || lost < MAX_LOST_PMIS); i++) {
		int64_t count;

		if (fd < 0)
			fd = open_guest_event(c, EVENT_BRANCHES, IN_BOTH_RINGS, OVERFLOW_PERIOD);
		if (!can_go_on(c))
			break;
		ioctl(fd, PERF_EVENT_IOC_RESET, 0);
		ioctl(fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ OVERFLOW_PERIOD });
		ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
		guest_do(c->guest, &op_loop, length);
		guest_run(c->guest);
		count = read_event(c, fd);
		if (count >= OVERFLOW_PERIOD && count < length) {
			run->skids[run->nr_skids++] = count - OVERFLOW_PERIOD;
			continue;
		}
		lost++;
		close(fd);
		fd = -1;
	}
	if (fd >= 0)
		close(fd);
}

void control_run(struct test_run *t, struct control_run *run)
{
	struct control c = { .t = t, .run = run };
	struct pmu shape = t->pmu;

	*run = (struct control_run){ .cpu = sched_getcpu() };
	host_move_to_cpu(t, run->cpu);
	/* Perf refuses events that see guests while a VM with a mediated vPMU exists. */
	shape.disabled = t->host->mediated;
	c.guest = guest_new(t, &shape);
	count_host_loop(&c);
	if (!can_go_on(&c) || control_counts_host(run))
		return;
	/* Gets the page faults of a new VM out of the way. */
	guest_do(c.guest, &op_loop, 1);
	guest_run(c.guest);
	measure_slopes(&c);
	measure_skids(&c);
	run->is_complete = can_go_on(&c);
}
