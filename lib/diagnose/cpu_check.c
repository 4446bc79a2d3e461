// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks one CPU's counters through host perf, with no VM, so that a defect of the hardware is not
 * blamed on KVM. It counts a list of steps, each of which is a loop around a few instructions.
 */
#include "diagnose/preflight.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "diagnose/native/perf_run.h"
#include "vpmu/cpus.h"
#include "vpmu/perf.h"

#define LOOP_ITERATIONS 2500
#define SAMPLE_PERIOD	1000
/* A defect shows every time. An interrupt or an SMI, which a process cannot see, does not. */
#define TRIES 5
/* Two counters of cycles start a few instructions apart, and no manual says that they agree. */
#define CYCLES_MAY_DIFFER_BY_ONE_IN 12

struct reading {
	bool is_valid;
	uint64_t count;
	struct counter counter; /* the hardware counter that perf chose, if that is known */
};

static bool cannot_check(struct cpu_check *check)
{
	check->defect = DEFECT_UNKNOWN;
	check->error = errno;
	return false;
}

static void go_back(struct cpu_list *home)
{
	run_on_cpus(home);
	free(home->cpus);
}

/* Gives the thread its present affinity back at the end of the enclosing block. */
#define KEEP_AFFINITY() struct cpu_list home __attribute__((cleanup(go_back))) = cpus_allowed()

/* The index in an event's control page is the one for RDPMC, plus one. */
static struct counter counter_of_index(uint32_t index)
{
	if (!index--)
		return counter_none();
	return index & INTEL_RDPMC_FIXED ? fixed_counter(index & ~INTEL_RDPMC_FIXED) :
					   gp_counter(index);
}

/* Counts one loop with @count events of one kind at once. Returns false if perf refuses them. */
static bool count_together(struct cpu_check *check, struct native_run *run, uint64_t config,
			   unsigned int count, uint64_t iterations, struct reading *readings)
{
	const struct step *indices[MAX_GP_COUNTERS] = { 0 };

	for (unsigned int i = 0; i < count; i++)
		if (native_open(run, config, 0)->fd < 0)
			return cannot_check(check);
	native_start(run, &op_loop, 0);
	for (unsigned int i = 0; i < count; i++)
		if (native_map(&run->events[i]))
			indices[i] = native_queue(run, &op_load, 1,
						  (uint64_t)&run->events[i].page->index, 0);
	native_queue(run, &op_loop, iterations, 0, 0);
	native_stop_and_run(run);
	for (unsigned int i = 0; i < count; i++) {
		readings[i].is_valid = perf_read(run->events[i].fd, &readings[i].count);
		readings[i].counter = counter_of_index(indices[i] ? indices[i]->rax : 0);
	}
	return true;
}

static void record_miscount(struct cpu_check *check, enum event_id event,
			    const struct reading *reading, uint64_t expected)
{
	const char *counter = reading->counter.name;
	bool is_short = reading->count < expected;

	check->defect = is_short ? DEFECT_LOSES_EVENTS : DEFECT_GAINS_EVENTS;
	check->shortfall = (int64_t)(expected - reading->count);
	format_text(check->cause, "%s%s of CPU %d %s", *counter ? "Counter " : "A counter", counter,
		    check->cpu, is_short ? "loses events" : "counts too much");
	format_text(check->evidence,
		    "host perf on CPU %d is %s by %ld of %" PRIu64 " %s%s%s, with no VM",
		    check->cpu, is_short ? "short" : "over", labs(check->shortfall), expected,
		    arch_events[event].unit, *counter ? " on counter " : "", counter);
}

/* Branches go on every GP counter. Perf puts instructions on fixed counter 0, if there is one. */
static void check_exact(struct cpu_check *check, const struct host *host, enum event_id event,
			uint64_t iterations)
{
	unsigned int count =
		event == EVENT_BRANCHES ? MIN(host->hardware.nr_gp, MAX_GP_COUNTERS) : 1;
	struct reading readings[MAX_GP_COUNTERS];
	struct bounds bounds;
	NATIVE_RUN(run);

	if (!count_together(check, &run, pmu_event_code(&host->hardware, event), count, iterations,
			    readings))
		return;
	bounds = native_bounds(&run, host, event);
	/* The start's SYSRET and the stop's SYSCALL may each add what the worst erratum does. */
	bounds.max += 2 * (uint64_t)MAX_OVERCOUNT;
	for (const struct reading *r = readings; r < readings + count; r++)
		if (r->is_valid && (r->count < bounds.min || r->count > bounds.max))
			record_miscount(check, event, r, bounds.min);
}

/* Perf puts the first event on fixed counter 1, if there is one, and the second on a GP counter. */
static void check_cycles(struct cpu_check *check, const struct host *host)
{
	struct reading pair[2];
	NATIVE_RUN(run);
	int less;

	if (!count_together(check, &run, pmu_event_code(&host->hardware, EVENT_CYCLES), 2,
			    LOOP_ITERATIONS, pair) ||
	    !pair[0].is_valid || !pair[1].is_valid)
		return;
	less = pair[1].count < pair[0].count;
	if (pair[!less].count - pair[less].count > pair[!less].count / CYCLES_MAY_DIFFER_BY_ONE_IN)
		record_miscount(check, EVENT_CYCLES, &pair[less], pair[!less].count);
}

/* Fixed counter 2 ticks with the TSC. */
static void check_ref_cycles(struct cpu_check *check, const struct host *host)
{
	struct reading reading = { .counter = fixed_counter(2) };
	const struct step *start, *end;
	NATIVE_RUN(run);
	uint64_t ticks;

	if (!pmu_has_counter(&host->hardware, reading.counter) ||
	    native_open(&run, perf_fixed_code(reading.counter), 0)->fd < 0)
		return;
	native_start(&run, &op_loop, 0);
	start = native_queue(&run, &op_rdtsc, 1, 0, 0);
	native_queue(&run, &op_loop, LOOP_ITERATIONS, 0, 0);
	end = native_queue(&run, &op_rdtsc, 1, 0, 0);
	native_stop_and_run(&run);
	ticks = (uint32_t)(end->rax - start->rax);
	if (perf_read(run.events->fd, &reading.count) &&
	    reading.count < ticks - ticks / CYCLES_MAY_DIFFER_BY_ONE_IN)
		record_miscount(check, EVENT_REF_CYCLES, &reading, ticks);
}

static void check_pmi(struct cpu_check *check, const struct host *host)
{
	NATIVE_RUN(run);
	uint64_t count;

	if (!native_map(native_open(&run, pmu_event_code(&host->hardware, EVENT_BRANCHES),
				    SAMPLE_PERIOD)))
		return;
	native_measure(&run, &op_loop, SAMPLE_PERIOD + MOST_SKID_ALLOWED, 0);
	if (!perf_read(run.events->fd, &count) || native_samples(run.events, 0, UINTPTR_MAX))
		return;
	check->defect = DEFECT_NO_PMI;
	format_text(check->cause, "CPU %d raises no PMI", check->cpu);
	format_text(check->evidence,
		    "host perf on CPU %d takes no sample in %" PRIu64 " branches, with no VM",
		    check->cpu, count);
}

/* A part of the check runs if no earlier part found a defect, and again while it finds one. */
static bool should_try(struct cpu_check *check, int tries)
{
	if (!tries || tries == TRIES || check->defect <= DEFECT_UNKNOWN)
		return !tries && check->defect == DEFECT_NONE;
	check->defect = DEFECT_NONE;
	return true;
}

struct cpu_check check_cpu(const struct host *host, int cpu)
{
	struct cpu_check check = { .cpu = cpu };
	KEEP_AFFINITY();

	if (!run_on_cpu(cpu))
		cannot_check(&check);
	for (int i = 0; should_try(&check, i); i++)
		check_exact(&check, host, EVENT_BRANCHES, LOOP_ITERATIONS);
	for (int i = 0; should_try(&check, i); i++)
		check_exact(&check, host, EVENT_INSTRUCTIONS, LOOP_ITERATIONS);
	for (int i = 0; should_try(&check, i); i++)
		check_cycles(&check, host);
	for (int i = 0; should_try(&check, i); i++)
		check_ref_cycles(&check, host);
	for (int i = 0; should_try(&check, i); i++)
		check_pmi(&check, host);
	return check;
}

struct cpu_check check_cpu_branches(const struct host *host, int cpu, uint64_t branches)
{
	/* count_together() adds these branches: a step for each event, and two more steps. */
	uint64_t overhead = (host->hardware.nr_gp + 1) * (DISPATCH_BRANCHES + LOOP_BRANCHES) +
			    DISPATCH_BRANCHES;
	struct cpu_check check = { .cpu = cpu };
	KEEP_AFFINITY();

	if (run_on_cpu(cpu))
		check_exact(&check, host, EVENT_BRANCHES, MAX(branches, overhead + 1) - overhead);
	return check;
}

bool count_loop_on_cpu(int cpu, uint64_t config, const struct op *op, uint64_t iterations,
		       uint64_t *count)
{
	KEEP_AFFINITY();
	NATIVE_RUN(run);

	if (!run_on_cpu(cpu) || native_open(&run, config, 0)->fd < 0)
		return false;
	native_measure(&run, op, iterations, 0);
	return perf_read(run.events->fd, count);
}
