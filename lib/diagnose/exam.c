// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/exam.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/param.h>

#include "diagnose/native/events.h"
#include "diagnose/native/steps.h"
#include "vpmu/cpus.h"
#include "vpmu/perf.h"
#include "vpmu/util.h"

#define EXAM_LOOP_LENGTH 2500
#define EXAM_PERIOD	 1000
/* A flaw shows every time. An interrupt or an SMI, which a process cannot see, does not. */
#define EXAM_TRIES 5
/* Two counters of cycles start a few instructions apart, and no manual says that they agree. */
#define CYCLES_MAY_DIFFER_BY_ONE_IN 12

struct examiner {
	const struct host *host;
	struct exam exam;
	void (*body)(struct examiner *e);
	/* For those that take them. */
	uint64_t config, iterations;
	const struct op *op;
};

/* Perf's index is RDPMC's, plus one. */
static struct counter counter_of_index(uint32_t index)
{
	if (!index)
		return next_counter(0, 0);
	index--;
	return index & INTEL_RDPMC_FIXED ? fixed_counter(index & ~INTEL_RDPMC_FIXED) :
					   gp_counter(index);
}

struct reading {
	bool is_valid;
	uint64_t count;
	struct counter counter;
};

/* Counts one loop with @count events of one kind at once. False if perf refuses them. */
static bool count_together(struct examiner *e, uint64_t config, unsigned int count,
			   struct native_steps *list, struct reading *readings)
{
	struct native_event events[MAX_GP_COUNTERS];
	const struct step *indices[MAX_GP_COUNTERS] = { 0 };
	unsigned int opened = 0;

	while (opened < count && native_event_open(&events[opened], config, 0))
		opened++;
	if (opened < count)
		e->exam = (struct exam){ e->exam.cpu, FLAW_NOT_EXAMINED, .error = errno };
	native_begin(list);
	native_queue(list, e->op, 1, 0, 0);
	native_start(list);
	for (unsigned int i = 0; i < opened; i++)
		if (native_event_map(&events[i]))
			indices[i] = native_queue(list, &op_load, 1,
						  (uint64_t)&events[i].page->index, 0);
	native_queue(list, e->op, e->iterations, 0, 0);
	native_stop(list);
	native_run(list);
	for (unsigned int i = 0; i < opened; i++) {
		readings[i].is_valid = perf_read(events[i].fd, &readings[i].count);
		readings[i].counter = counter_of_index(indices[i] ? indices[i]->rax : 0);
		native_event_close(&events[i]);
	}
	return opened == count;
}

static void find_flaw(struct examiner *e, enum event_id event, const struct reading *reading,
		      uint64_t expected)
{
	e->exam = (struct exam){ .cpu = e->exam.cpu,
				 .flaw = reading->count < expected ? FLAW_LOSES_EVENTS :
								     FLAW_GAINS_EVENTS,
				 .counter = reading->counter,
				 .event = event,
				 .expected = expected,
				 .observed = reading->count };
}

static void examine_exact(struct examiner *e, enum event_id event, unsigned int count)
{
	struct reading readings[MAX_GP_COUNTERS];
	struct native_steps list;
	struct bounds bounds;

	if (!count_together(e, pmu_event_code(&e->host->hardware, event), count, &list, readings))
		return;
	bounds = native_bounds(&list, e->host, event);
	/* The system calls' crossings get the most that any erratum would. */
	for (const struct reading *r = readings; r < readings + count; r++)
		if (r->is_valid &&
		    (r->count < bounds.min || r->count > bounds.max + 2 * (uint64_t)MAX_OVERCOUNT))
			find_flaw(e, event, r, bounds.min);
}

static void examine_gp_counters(struct examiner *e)
{
	examine_exact(e, EVENT_BRANCHES, MIN(e->host->hardware.nr_gp, MAX_GP_COUNTERS));
}

/* Perf puts the first event of instructions or of cycles on its fixed counter, if there is one. */
static void examine_instructions(struct examiner *e)
{
	examine_exact(e, EVENT_INSTRUCTIONS, 1);
}

static void examine_cycles(struct examiner *e)
{
	struct native_steps list;
	struct reading pair[2];
	int less;

	if (!count_together(e, pmu_event_code(&e->host->hardware, EVENT_CYCLES), 2, &list, pair) ||
	    !pair[0].is_valid || !pair[1].is_valid)
		return;
	less = pair[1].count < pair[0].count;
	if (pair[!less].count - pair[less].count > pair[!less].count / CYCLES_MAY_DIFFER_BY_ONE_IN)
		find_flaw(e, EVENT_CYCLES, &pair[less], pair[!less].count);
}

/* Fixed counter 2 ticks with the TSC. */
static void examine_ref_cycles(struct examiner *e)
{
	const struct step *start, *end;
	struct reading reading = { .counter = fixed_counter(2) };
	struct native_event event;
	struct native_steps list;
	uint64_t ticks;

	if (!pmu_has_counter(&e->host->hardware, reading.counter) ||
	    !native_event_open(&event, perf_fixed_code(reading.counter), 0))
		return;
	native_begin(&list);
	native_start(&list);
	start = native_queue(&list, &op_rdtsc, 1, 0, 0);
	native_queue(&list, e->op, e->iterations, 0, 0);
	end = native_queue(&list, &op_rdtsc, 1, 0, 0);
	native_stop(&list);
	native_run(&list);
	ticks = (uint32_t)(end->rax - start->rax);
	if (perf_read(event.fd, &reading.count) &&
	    reading.count < ticks - ticks / CYCLES_MAY_DIFFER_BY_ONE_IN)
		find_flaw(e, EVENT_REF_CYCLES, &reading, ticks);
	native_event_close(&event);
}

static void examine_pmi(struct examiner *e)
{
	struct native_event event;
	struct native_steps list;
	unsigned int inside;
	uint64_t count;

	if (native_event_open(&event, pmu_event_code(&e->host->hardware, EVENT_BRANCHES),
			      EXAM_PERIOD) &&
	    native_event_map(&event)) {
		native_measure(&list, &op_loop, EXAM_PERIOD + MAX_SKID, 0);
		if (perf_read(event.fd, &count) &&
		    !native_event_samples(&event, NULL, NULL, &inside))
			e->exam = (struct exam){ e->exam.cpu, FLAW_NO_PMI, .observed = count };
	}
	native_event_close(&event);
}

static void try_until_clean(struct examiner *e, void (*part)(struct examiner *e))
{
	if (e->exam.flaw != FLAW_NONE)
		return;
	for (int i = 0; i < EXAM_TRIES && (!i || e->exam.flaw > FLAW_NOT_EXAMINED); i++) {
		e->exam.flaw = FLAW_NONE;
		part(e);
	}
}

static void examine_everything(struct examiner *e)
{
	try_until_clean(e, examine_gp_counters);
	try_until_clean(e, examine_instructions);
	try_until_clean(e, examine_cycles);
	try_until_clean(e, examine_ref_cycles);
	try_until_clean(e, examine_pmi);
}

static void *run_on_its_cpu(void *context)
{
	struct examiner *e = context;

	if (run_on_cpu(e->exam.cpu))
		e->body(e);
	else
		e->exam = (struct exam){ e->exam.cpu, FLAW_NOT_EXAMINED, .error = errno };
	return NULL;
}

static struct exam examine(struct examiner e, int cpu)
{
	pthread_t thread;
	int error;

	e.exam.cpu = cpu;
	error = pthread_create(&thread, NULL, run_on_its_cpu, &e);
	if (error)
		return (struct exam){ cpu, FLAW_NOT_EXAMINED, .error = error };
	pthread_join(thread, NULL);
	return e.exam;
}

struct exam examine_cpu(const struct host *host, int cpu)
{
	return examine((struct examiner){ .host = host,
					  .body = examine_everything,
					  .op = &op_loop,
					  .iterations = EXAM_LOOP_LENGTH },
		       cpu);
}

struct exam examine_branches(const struct host *host, int cpu, uint64_t branches)
{
	/* Each load of an index is a step, and so are the start and the loop. */
	uint64_t around = (host->hardware.nr_gp + 1) * (DISPATCH_BRANCHES + LOOP_BRANCHES) +
			  DISPATCH_BRANCHES;

	return examine((struct examiner){ .host = host,
					  .body = examine_gp_counters,
					  .op = &op_loop,
					  .iterations = MAX(branches, around + 1) - around },
		       cpu);
}

static void count_one_loop(struct examiner *e)
{
	struct reading reading = { 0 };
	struct native_steps list;

	if (count_together(e, e->config, 1, &list, &reading) && !reading.is_valid)
		e->exam.flaw = FLAW_NOT_EXAMINED;
	e->exam.observed = reading.count;
}

bool examine_loop(int cpu, uint64_t config, const struct op *op, uint64_t iterations,
		  uint64_t *count)
{
	struct exam exam = examine((struct examiner){ .body = count_one_loop,
						      .config = config,
						      .op = op,
						      .iterations = iterations },
				   cpu);

	*count = exam.observed;
	return exam.flaw == FLAW_NONE;
}

char *exam_cause(const struct exam *exam)
{
	if (exam->flaw == FLAW_NO_PMI)
		return xasprintf("CPU %d raises no PMI", exam->cpu);
	return xasprintf("%s%s of CPU %d %s", *exam->counter.name ? "Counter " : "A counter",
			 exam->counter.name, exam->cpu,
			 exam->flaw == FLAW_LOSES_EVENTS ? "loses events" : "counts too much");
}

char *exam_evidence(const struct exam *exam)
{
	bool is_short = exam->flaw == FLAW_LOSES_EVENTS;

	if (exam->flaw == FLAW_NO_PMI)
		return xasprintf("host perf on CPU %d takes no sample in %" PRIu64
				 " branches, with no VM",
				 exam->cpu, exam->observed);
	return xasprintf(
		"host perf on CPU %d is %s by %" PRIu64 " of %" PRIu64 " %s%s%s, with no VM",
		exam->cpu, is_short ? "short" : "over",
		is_short ? exam->expected - exam->observed : exam->observed - exam->expected,
		exam->expected, arch_events[exam->event].unit,
		*exam->counter.name ? " on its " : "", exam->counter.name);
}
