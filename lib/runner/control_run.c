// SPDX-License-Identifier: GPL-2.0-only
#include "runner/control_run.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "case/try_state.h"
#include "vpmu/host_work.h"
#include "vpmu/perf.h"
#include "vpmu/pmi.h"
#include "vpmu/vmm.h"

#define REPEATS		  24
#define LOOP_REPEATS	  500
#define HOST_LOOP_REPEATS 10000
/* If this many PMIs fail to come before any does, none will. */
#define MAX_LOST_PMIS 3
#define DE_VECTOR     0

#define NOISE_LOOPS	       64
#define NOISE_LOOP_LENGTH      10000
#define NOISE_MISSES	       200
#define CYCLES_STRAY_BY_ONE_IN 16

#define CONTROL_REMEDY "run as root, or set kernel.perf_event_paranoid to 1 or less"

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
			/* KVM faults this read unless MCG_CTL_P is set, even under ignore_msrs. */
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
	int fd = -1;

	for (int i = 0; i < SKID_SAMPLES && (run->nr_skids || run->lost_pmis < MAX_LOST_PMIS);
	     i++) {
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
		run->lost_pmis++;
		close(fd);
		fd = -1;
	}
	if (fd >= 0)
		close(fd);
}

static struct control begin(struct test_run *t, struct control_run *run)
{
	struct pmu pmu_config = t->pmu;

	*run = (struct control_run){ .cpu = sched_getcpu() };
	host_move_to_cpu(t, run->cpu);
	/* Perf refuses events that see guests while a VM with a mediated vPMU exists. */
	if (t->host->mediated)
		vmm_close_vms();
	pmu_config.disabled = t->host->mediated;
	return (struct control){ .t = t, .run = run, .guest = guest_new(t, &pmu_config) };
}

void control_run(struct test_run *t, struct control_run *run)
{
	struct control c = begin(t, run);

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

struct loop_counts {
	unsigned int too_high, too_low;
};

/*
 * Each loop is held to the bounds that a case's would be. Ring 3 alone sees no VM entry, which may
 * blur a count, and both rings together see an SMI.
 */
static struct loop_counts count_loops(struct control *c)
{
	const unsigned int rings[] = { IN_USER, IN_BOTH_RINGS };
	struct loop_counts loops = { 0 };
	int64_t before[COUNT_OF(rings)] = { 0 };
	int fds[COUNT_OF(rings)];

	guest_run(c->guest);
	for (size_t i = 0; i < COUNT_OF(rings); i++)
		fds[i] = open_guest_event(c, EVENT_BRANCHES, rings[i], 0);
	for (int loop = 0; loop <= NOISE_LOOPS && can_go_on(c); loop++) {
		struct work from = *guest_mark(c->guest), work = { 0 };
		struct noise noise = { .extra_exits = -observe_extra_exits(c->guest).n };
		bool too_high = false, too_low = false;

		guest_enter_ring(c->guest, RING_USER);
		guest_do(c->guest, &op_loop, NOISE_LOOP_LENGTH);
		guest_enter_ring(c->guest, RING_KERNEL);
		noise.extra_exits += observe_extra_exits(c->guest).n;
		work_add_between(&work, &from, guest_mark(c->guest));
		for (size_t i = 0; i < COUNT_OF(rings); i++) {
			struct bounds bounds = event_bounds(&c->t->host->cpu, EVENT_BRANCHES,
							    rings[i], &work, &noise);
			uint64_t count = read_event(c, fds[i]) - before[i];

			before[i] += (int64_t)count;
			too_high |= count > bounds.max;
			too_low |= count < bounds.min;
		}
		/* The first does not start where a run of the guest has ended. */
		loops.too_high += loop && too_high;
		loops.too_low += loop && too_low;
	}
	for (size_t i = 0; i < COUNT_OF(rings); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	return loops;
}

static struct rate count_late_pmis(struct control *c)
{
	const struct erratum *skid = find_erratum(&c->t->host->cpu, ERRATUM_SKID, EVENT_BRANCHES);
	const struct control_run *run = c->run;
	struct rate rate;

	measure_skids(c);
	rate = (struct rate){ run->lost_pmis, run->lost_pmis + run->nr_skids };
	for (unsigned int i = 0; i < run->nr_skids; i++)
		rate.failures += run->skids[i] > skid->max;
	return rate;
}

/* A loop strays if its cycles are far from the median, or the host interrupted it. */
static struct rate count_strays(struct control *c)
{
	int fd = open_guest_event(c, EVENT_CYCLES, IN_BOTH_RINGS, 0);
	struct rate rate = { .opportunities = NOISE_LOOPS };
	int64_t cycles[NOISE_LOOPS];
	struct measurement spread;

	for (int loop = 0; loop < NOISE_LOOPS && can_go_on(c); loop++) {
		uint64_t exits = observe_extra_exits(c->guest).n;
		int64_t before = read_event(c, fd);

		guest_do(c->guest, &op_cache_miss, NOISE_MISSES);
		cycles[loop] =
			observe_extra_exits(c->guest).n == exits ? read_event(c, fd) - before : 0;
	}
	if (fd >= 0)
		close(fd);
	if (!can_go_on(c))
		return rate;
	measurement_summarize(&spread, cycles, NOISE_LOOPS);
	for (int loop = 0; loop < NOISE_LOOPS; loop++)
		rate.failures += labs(cycles[loop] - spread.median) >=
				 spread.median / CYCLES_STRAY_BY_ONE_IN;
	return rate;
}

struct rate control_noise(struct test_run *t, enum symptom symptom, struct control_run *run)
{
	struct control c = begin(t, run);
	struct rate rate;

	/* Gets the page faults of a new VM out of the way. */
	guest_do(c.guest, &op_cache_miss, 1);
	if (symptom == SYMPTOM_OVERCOUNT) {
		rate.failures = count_loops(&c).too_high;
		rate.opportunities = noise_opportunities(symptom, &t->try_state->guest_activity);
	} else if (symptom == SYMPTOM_LATE_PMI) {
		rate = count_late_pmis(&c);
	} else if (symptom == SYMPTOM_OUTLIER) {
		rate = count_strays(&c);
	} else {
		measure_skids(&c);
		rate = (struct rate){ count_loops(&c).too_low + run->lost_pmis,
				      NOISE_LOOPS + run->nr_skids + run->lost_pmis };
	}
	run->is_complete = can_go_on(&c);
	return rate;
}

struct lack control_explain_failure(const struct control_run *run, const struct host *host,
				    const char *trouble)
{
	struct lack lack = { .remedy = "run 'vpmu-check doctor'" };
	int error = run->perf_error;

	if (error == EACCES || error == EPERM)
		return (struct lack){ "perf may not count a guest's ring 0", CONTROL_REMEDY };
	if (error && host->mediated)
		return (struct lack){ "perf cannot count guests while a VM has a mediated vPMU",
				      "stop the host's other VMs, and run with --jobs 1" };
	if (run->had_no_counter)
		return (struct lack){ "the host's own events leave too few counters free",
				      "stop whatever has pinned perf events on the host" };
	if (error)
		format_text(lack.cause, "perf_event_open: %s", strerror(error));
	else
		format_text(lack.cause, "the control run failed: %.300s",
			    trouble ?: "it did not finish");
	return lack;
}
