// SPDX-License-Identifier: GPL-2.0-only
/*
 * Control runs, in the sense of an experiment's control. A guest runs known code and leaves its PMU
 * alone, while guest-only perf events on the host count it. One kind measures the CPU's bias: what
 * it adds at each VM entry, exception and ring change, and its skid. The other measures noise.
 *
 * An op is a few guest instructions. work_before_latest_op() gives the suite's own running total of
 * what the guest must have retired, less the latest op (after a run, the exit to the VMM).
 */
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

#define REPEATS	     24
#define LOOP_REPEATS 500
/* If this many PMIs fail to come before any does, none will. */
#define MAX_LOST_PMIS 3
#define DE_VECTOR     0

#define NOISE_LOOPS	   64
#define NOISE_LOOP_LENGTH  10000
#define NOISE_CACHE_MISSES 200
/* A count of cycles is an outlier if it differs from the median by a sixteenth. */
#define OUTLIER_DIVISOR 16

GUEST_OP(op_divide_by_zero, "div %rcx", .name = "a division by zero");

struct control {
	struct test_run *t;
	struct control_run *run;
	struct guest *guest;
	int fds[2]; /* the perf events that are open */
	int nr_fds;
};

static void open_event(struct control *c, enum event_id event, unsigned int rings, uint64_t period)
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
	else
		c->fds[c->nr_fds++] = fd;
}

/* Reads the open event of that @number, counting from 0 in the order of opening. */
static int64_t read_event(struct control *c, int number)
{
	uint64_t count = 0;

	c->run->had_no_counter |= number < c->nr_fds && !perf_read(c->fds[number], &count);
	return (int64_t)count;
}

static void close_events(struct control *c)
{
	while (c->nr_fds)
		close(c->fds[--c->nr_fds]);
}

static bool can_go_on(const struct control *c)
{
	return !c->run->perf_error && !c->run->had_no_counter && !test_has_verdict(c->t);
}

static struct control begin(struct test_run *t)
{
	struct control_run *run = (struct control_run *)t->args.row;
	struct pmu pmu = t->pmu;

	test_count_check(t, true); /* a case that checks nothing would be an error */
	run->cpu = sched_getcpu();
	host_move_to_cpu(t, run->cpu);
	/* Perf refuses events that see guests while a VM with a mediated vPMU exists. */
	if (t->host->mediated)
		vmm_close_vms();
	pmu.disabled = t->host->mediated;
	return (struct control){ .t = t, .run = run, .guest = guest_new(t, &pmu) };
}

/* No guest runs during this, but a VM must exist: AMD heeds the guest-only bit only with SVM on. */
static void count_host_loop(struct control *c)
{
	int64_t seen;

	open_event(c, EVENT_BRANCHES, IN_USER, 0);
	for (int i = 0; i < CONTROL_HOST_LOOP_LENGTH; i++)
		asm volatile("");
	seen = read_event(c, 0);
	c->run->host_branches_seen = seen > CONTROL_HOST_LOOP_LENGTH / 2 ? seen : 0;
	close_events(c);
}

static void run_workload(struct guest *g, enum control_workload workload, int64_t repeats)
{
	if (workload == CONTROL_LOOP || workload == CONTROL_ENTRIES)
		guest_do(g, workload == CONTROL_LOOP ? &op_loop : &op_cpuid, repeats);
	for (int64_t i = 0; workload >= CONTROL_FAULTS && i < repeats; i++) {
		if (workload == CONTROL_FAULTS) {
			guest_queue(g, &(struct request){ .op = &op_divide_by_zero,
							  .outcome = RAISES(DE_VECTOR) });
		} else if (workload == CONTROL_INJECTED_FAULTS) {
			/* KVM faults this read unless MCG_CTL_P is set, even under ignore_msrs. */
			expect_rdmsr(g, MSR_IA32_MCG_CTL, FAULTS, NULL);
		} else { /* one of the CONTROL_RING3_VISITS workloads */
			guest_enter_ring(g, RING_USER);
			guest_enter_ring(g, RING_KERNEL);
		}
	}
	guest_run(g);
}

/* Adds @factor times the running totals: VM exits, and counts beyond what retired in @rings. */
static void add_totals(struct control *c, struct excess *sum, unsigned int rings, int64_t factor)
{
	struct ring_work seen = work_in_rings(work_before_latest_op(c->guest), rings);
	/* The branches that change ring belong to neither ring alone. */
	uint64_t ring_changes =
		rings == IN_BOTH_RINGS ? work_before_latest_op(c->guest)->crossings : 0;
	const uint64_t retired[] = { seen.instructions + ring_changes,
				     seen.branches + ring_changes };

	sum->exits += factor * (int64_t)guest_exits(c->guest);
	for (int event = 0; event < NR_CONTROL_EVENTS; event++)
		sum->counts[event] += factor * (read_event(c, event) - (int64_t)retired[event]);
}

/* Subtracts a run of N repeats from a run of 2N, which cancels the fixed cost of a run. */
static struct excess measure_excess(struct control *c, enum control_workload workload,
				    unsigned int rings)
{
	struct excess excess = { .repeats = workload == CONTROL_LOOP ? LOOP_REPEATS : REPEATS };

	add_totals(c, &excess, rings, 1);
	run_workload(c->guest, workload, excess.repeats);
	add_totals(c, &excess, rings, -2);
	run_workload(c->guest, workload, 2 * excess.repeats);
	add_totals(c, &excess, rings, 1);
	/* KVM completes each CPUID, so the hardware is right not to count it. */
	if (workload == CONTROL_ENTRIES)
		excess.counts[CONTROL_INSTRUCTIONS] += excess.repeats;
	return excess;
}

static void measure_workloads(struct control *c, enum control_workload first,
			      enum control_workload last, unsigned int rings)
{
	for (enum control_event event = 0; event < NR_CONTROL_EVENTS; event++)
		open_event(c, control_event_id(event), rings, 0);
	for (enum control_workload workload = first; workload <= last; workload++)
		for (int round = 0; round < CONTROL_ROUNDS && can_go_on(c); round++)
			c->run->excess[workload][round] = measure_excess(c, workload, rings);
	close_events(c);
}

/* An event that may overflow once is stopped by its PMI, so it ends at its period plus the skid. */
static void measure_skids(struct control *c)
{
	const int64_t length = OVERFLOW_PERIOD + MOST_SKID_ALLOWED + OVERFLOW_PERIOD;
	struct control_run *run = c->run;

	while (run->nr_skids + run->lost_pmis < (run->nr_skids ? SKID_SAMPLES : MAX_LOST_PMIS)) {
		int64_t count;

		if (!c->nr_fds)
			open_event(c, EVENT_BRANCHES, IN_BOTH_RINGS, OVERFLOW_PERIOD);
		if (!can_go_on(c))
			break;
		ioctl(c->fds[0], PERF_EVENT_IOC_RESET, 0);
		ioctl(c->fds[0], PERF_EVENT_IOC_PERIOD, &(uint64_t){ OVERFLOW_PERIOD });
		ioctl(c->fds[0], PERF_EVENT_IOC_REFRESH, 1);
		run_workload(c->guest, CONTROL_LOOP, length);
		count = read_event(c, 0);
		if (count >= OVERFLOW_PERIOD && count < length) {
			run->skids[run->nr_skids++] = count - OVERFLOW_PERIOD;
		} else {
			run->lost_pmis++;
			close_events(c);
		}
	}
	close_events(c);
}

void control_run_for_bias(struct test_run *t)
{
	struct control c = begin(t);

	count_host_loop(&c);
	if (!can_go_on(&c) || c.run->host_branches_seen)
		return;
	run_workload(c.guest, CONTROL_LOOP, 1); /* takes the page faults of a new VM */
	measure_workloads(&c, CONTROL_LOOP, CONTROL_RING3_VISITS, IN_BOTH_RINGS);
	measure_workloads(&c, CONTROL_RING3_VISITS_IN_USER, CONTROL_RING3_VISITS_IN_USER, IN_USER);
	measure_workloads(&c, CONTROL_RING3_VISITS_IN_KERNEL, CONTROL_RING3_VISITS_IN_KERNEL,
			  IN_KERNEL);
	measure_skids(&c);
	c.run->is_complete = can_go_on(&c);
}

/*
 * Returns how many loops count more branches (if @too_high) or fewer than a case would accept. An
 * event of ring 3 alone is unaffected by VM entries, and an event of both rings sees SMIs.
 */
static uint64_t count_wrong_loops(struct control *c, bool too_high)
{
	const unsigned int rings[] = { IN_USER, IN_BOTH_RINGS };
	uint64_t before[] = { 0, 0 }, nr_wrong = 0;

	guest_run(c->guest);
	for (int i = 0; i < 2; i++)
		open_event(c, EVENT_BRANCHES, rings[i], 0);
	for (int loop = 0; loop <= NOISE_LOOPS && can_go_on(c); loop++) {
		struct work from = *work_before_latest_op(c->guest), work = { 0 };
		struct noise noise = { .extra_exits = -observe_extra_exits(c->guest).n };
		bool is_wrong = false;

		guest_enter_ring(c->guest, RING_USER);
		guest_do(c->guest, &op_loop, NOISE_LOOP_LENGTH);
		guest_enter_ring(c->guest, RING_KERNEL);
		noise.extra_exits += observe_extra_exits(c->guest).n;
		work_add_between(&work, &from, work_before_latest_op(c->guest));
		for (int i = 0; i < 2; i++) {
			struct bounds bounds = event_bounds(&c->t->host->cpu, EVENT_BRANCHES,
							    rings[i], &work, &noise);
			uint64_t count = read_event(c, i) - before[i];

			before[i] += count;
			is_wrong |= too_high ? count > bounds.max : count < bounds.min;
		}
		/* Loop 0 is a warm-up: the guest does not begin it where it begins the others. */
		nr_wrong += loop && is_wrong;
	}
	close_events(c);
	return nr_wrong;
}

/* Returns how many loops have an unusual count of cycles, or were interrupted by the host. */
static uint64_t count_outliers(struct control *c)
{
	int64_t cycles[NOISE_LOOPS] = { 0 };
	struct measurement spread;
	uint64_t outliers = 0;

	open_event(c, EVENT_CYCLES, IN_BOTH_RINGS, 0);
	for (int loop = 0; loop < NOISE_LOOPS && can_go_on(c); loop++) {
		uint64_t exits = observe_extra_exits(c->guest).n;
		int64_t before = read_event(c, 0);

		guest_do(c->guest, &op_cache_miss, NOISE_CACHE_MISSES);
		if (observe_extra_exits(c->guest).n == exits)
			cycles[loop] = read_event(c, 0) - before;
	}
	close_events(c);
	measurement_summarize(&spread, cycles, NOISE_LOOPS);
	for (int loop = 0; loop < NOISE_LOOPS; loop++)
		outliers += labs(cycles[loop] - spread.median) >= spread.median / OUTLIER_DIVISOR;
	return outliers;
}

void control_run_for_noise(struct test_run *t)
{
	const struct erratum *skid = find_erratum(&t->host->cpu, ERRATUM_SKID, EVENT_BRANCHES);
	struct control c = begin(t);
	struct control_run *run = c.run;

	guest_do(c.guest, &op_cache_miss, 1); /* takes the page faults of a new VM */
	if (run->symptom == SYMPTOM_OVERCOUNT) {
		run->noise.failures = count_wrong_loops(&c, true);
		/* The rate is for each instruction that this guest has run. */
		run->noise.opportunities =
			noise_opportunities(run->symptom, &t->try_state->guest_activity);
	} else if (run->symptom == SYMPTOM_OUTLIER) {
		run->noise = (struct rate){ count_outliers(&c), NOISE_LOOPS };
	} else {
		measure_skids(&c);
		run->noise = (struct rate){ run->lost_pmis, run->lost_pmis + run->nr_skids };
		for (unsigned int i = 0; run->symptom == SYMPTOM_LATE_PMI && i < run->nr_skids; i++)
			run->noise.failures += run->skids[i] > skid->max;
		if (run->symptom != SYMPTOM_LATE_PMI)
			rate_add(&run->noise,
				 (struct rate){ count_wrong_loops(&c, false), NOISE_LOOPS });
	}
	run->is_complete = can_go_on(&c);
}

struct missing_evidence control_run_explain_failure(const struct control_run *run,
						    const struct host *host, const char *trouble)
{
	struct missing_evidence other = { .remedy = "run 'vpmu-check doctor'" };

	if (run->perf_error == EACCES || run->perf_error == EPERM)
		return (struct missing_evidence){
			"perf may not count a guest's ring 0",
			"run as root, or set kernel.perf_event_paranoid to 1 or less"
		};
	if (run->perf_error && host->mediated)
		return (struct missing_evidence){
			"perf cannot count guests while a VM has a mediated vPMU",
			"stop the host's other VMs, and run with --jobs 1"
		};
	if (run->had_no_counter)
		return (struct missing_evidence){
			"the host's own events leave too few counters free",
			"stop whatever has pinned perf events on the host"
		};
	if (run->perf_error)
		format_text(other.cause, "perf_event_open: %s", strerror(run->perf_error));
	else
		format_text(other.cause, "the control run failed: %.300s",
			    trouble ?: "it did not finish");
	return other;
}
