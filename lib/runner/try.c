// SPDX-License-Identifier: GPL-2.0-only
#include "runner/try.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case/script.h"
#include "case/try_state.h"
#include "host/sample_rate.h"
#include "runner/control_run.h"
#include "runner/needs.h"
#include "runner/new_thread.h"
#include "vm/host_work.h"
#include "vm/pool.h"
#include "vpmu/perf.h"
#include "vpmu/pmi.h"

#define PROBE_TRIES 3

struct request_to_try {
	const struct host *host;
	const struct planned_case *c;
	const struct case_options *options;
	bool split_runs;
	struct case_try *try;
};

static bool host_took_an_nmi(struct run_evidence *evidence)
{
	unsigned long before = evidence->host_nmis;

	evidence->host_nmis = host_count_nmis();
	return evidence->host_nmis != before;
}

/* A PMI is the guest's only if it comes while the guest's counter is still on the hardware. */
static void consider_stray_pmi(struct test_run *t, struct run_evidence *evidence)
{
	const struct failure *failure = &t->try_state->failure;

	if (t->try_state->status != STATUS_FAIL || !failure->is_of_overflow ||
	    (failure->symptom != SYMPTOM_NOT_COUNTED && failure->symptom != SYMPTOM_UNDERCOUNT))
		return;
	if (t->try_state->was_preempted)
		test_disturbed_by(t, SWITCHED_DURING_SKID);
	else if (t->host->mediated && skid_may_be_long(t) && host_took_an_nmi(evidence))
		test_disturbed_by(
			t, "this CPU's skid can outlast a VM exit, and the host took an NMI");
}

static void consider_contention(struct test_run *t, struct case_try *try)
{
	struct try_state *try_state = t->try_state;
	const struct failure *failure = &try_state->failure;
	struct contention contention;
	char evidence[TEXT_SIZE];

	if (failure->symptom != SYMPTOM_NOT_COUNTED && failure->symptom != SYMPTOM_UNDERCOUNT)
		return;
	/* A mediated vPMU has the hardware to itself. */
	if (t->host->mediated)
		return;
	contention = host_measure_contention(t->host, &try_state->counter_demand,
					     try_state->blame_inputs.cpus,
					     try_state->blame_inputs.nr_cpus, evidence);
	contention.throttles_overflows = !contention.held && try_state->guest_activity.pmis &&
					 perf_throttles(try_state->guest_activity.pmis + 1);
	if (contention.throttles_overflows)
		format_text(
			evidence,
			"host perf stops a counter that overflows this often; raise kernel.perf_event_max_sample_rate from %lu",
			perf_sample_rate());
	if (contention_explains(failure->symptom, failure->not_counting, &contention)) {
		try_state->status = STATUS_BLOCKED;
		snprintf(try_state->reason, sizeof(try_state->reason), "%s", evidence);
	} else if (contention.is_unknown && failure->symptom == SYMPTOM_NOT_COUNTED) {
		try->lack = (struct lack){
			"the host's own pinned perf events would look like this, and perf may not be asked",
			PERF_REMEDY
		};
	}
}

/* Whether the CPU could be miscounting VM entries or the like, as a control run would show. */
static bool could_be_an_erratum(const struct try_state *try_state)
{
	const struct failure *failure = &try_state->failure;
	uint64_t observed = 0, max = UINT64_MAX;

	for (unsigned int i = 0; i < failure->nr_values; i++) {
		if (!strcmp(failure->values[i].name, "observed"))
			observed = failure->values[i].value;
		if (!strcmp(failure->values[i].name, "max"))
			max = failure->values[i].value;
	}
	if (failure->symptom != SYMPTOM_OVERCOUNT)
		return failure->symptom == SYMPTOM_LATE_PMI;
	return (int64_t)observed < 0 || observed <= max ||
	       observed - max <= MAX_OVERCOUNT * try_state->guest_activity.transitions;
}

static void gather_excuses(struct test_run *t, struct run_evidence *evidence, struct case_try *try)
{
	struct try_state *try_state = t->try_state;
	enum symptom *symptom = &try_state->failure.symptom;

	if (try_state->status != STATUS_FAIL || try_state->failure.crashed)
		return;
	consider_contention(t, try);
	consider_stray_pmi(t, evidence);
	/*
	 * Such a case expects KVM to raise the PMI on an emulated instruction, and allows no skid.
	 * One overcount makes the hardware overflow instead, so the PMI seems late or missing.
	 */
	if (try_state->needs_exact_overflow &&
	    (*symptom == SYMPTOM_NOT_COUNTED || *symptom == SYMPTOM_LATE_PMI))
		*symptom = SYMPTOM_OVERCOUNT;
	if (!t->host->cpu.biases && *evidence->no_control.cause && could_be_an_erratum(try_state)) {
		try->lack.remedy = evidence->no_control.remedy;
		format_text(
			try->lack.cause,
			"some healthy CPUs count like this, and only a control run can tell, but %.300s",
			evidence->no_control.cause);
	}
	/* One remedy must be enough for the whole run. */
	if (*try->lack.cause && *evidence->no_control.cause)
		try->lack.remedy = evidence->no_control.remedy;
}

/* The kernel unties a thread whose CPU goes offline, and leaves it so when the CPU is back. */
static void require_same_cpu(struct test_run *t, int cpu)
{
	struct cpu_list allowed;
	struct failure failure;

	if (cpu == ANY_CPU)
		return;
	allowed = cpus_allowed();
	if (allowed.count != 1 || allowed.cpus[0] != cpu || sched_getcpu() != cpu) {
		try_withdraw_failure(t, &failure);
		t->try_state->disturbance = NULL;
		test_error(t,
			   "the case did not stay on CPU %d, which went offline or was taken away",
			   cpu);
	}
	free(allowed.cpus);
}

static void run_test(struct test_run *t, const struct request_to_try *request,
		     struct source_line source)
{
	t->try_state->watches_preemptions = !t->host->mediated && skid_may_be_long(t);
	request->c->test->run(t);
	pool_finish_steps();
	test_is_at(source.file, source.line);
	if (!t->try_state->nr_checks)
		test_error(t, "the case checked nothing");
	pool_end_case(t);
	host_move_back();
	gather_excuses(t, request->options->evidence, request->try);
	require_same_cpu(t, request->c->cpu);
}

static void *try_on_this_thread(void *context)
{
	const struct request_to_try *request = context;
	const struct case_options *options = request->options;
	const struct planned_case *c = request->c;
	struct source_line source = test_source(c->test);
	struct test_run t = { .host = request->host,
			      .pmu = host_usual_vpmu(request->host),
			      .counter = c->counter,
			      .args = c->args,
			      .seed = options->seed,
			      .thorough = options->thorough,
			      .may_intrude = options->intrusive || c->is_named };
	struct case_try *try = request->try;
	struct try_state try_state;

	try_begin(&t, &try_state);
	try_state.splits_runs = request->split_runs;
	try_state.half_time = monotonic_seconds() + options->timeout / 2;
	test_is_at(source.file, source.line);
	try->ran = check_needs(&t, c);
	if (try->ran)
		run_test(&t, request, source);
	try->can_split_runs = !try_state.has_changed_step;
	if (request->split_runs && try_state.status == STATUS_FAIL &&
	    !try_state.failed_by_account) {
		try_state.disturbance = "the suite added exits to the VMM, to resolve a doubt";
		try->can_split_runs = false;
	}
	try->has_repeated = try_state.failure.has_repeated;
	for (enum symptom symptom = 0; symptom < NR_SYMPTOMS; symptom++)
		try->opportunities[symptom] =
			noise_opportunities(symptom, &try_state.guest_activity);
	try->result = try_end(&t);
	return NULL;
}

/* A failed try's vCPUs may hold counters when this thread runs. A thread costs less than a VM. */
struct case_try try_case(const struct host *host, const struct planned_case *c,
			 const struct case_options *options, bool split_runs)
{
	static void *stack;
	struct case_try try = { 0 };
	struct request_to_try request = { host, c, options, split_runs, &try };

	if (!pool_is_tainted() || reproducer_is_wanted() ||
	    !pool_change_thread(planned_case_uses_filters(c))) {
		try_on_this_thread(&request);
	} else {
		run_on_new_thread(&stack, try_on_this_thread, &request);
		pool_taint();
	}
	return try;
}

/* Runs @body as a case of its own, with @row as its row. */
static struct case_try try_aside(const struct host *host, const struct case_options *options,
				 void (*body)(struct test_run *t), struct counter counter,
				 void *row)
{
	const struct test test = { .name = "aside", .run = body };
	struct case_try try;

	/* Neither it nor the next case may take over a guest that the other has used. */
	pool_taint();
	try = try_case(host,
		       &(struct planned_case){
			       .test = &test, .counter = counter, .args.row = row, .cpu = ANY_CPU },
		       options, false);
	pool_taint();
	return try;
}

static void count_and_interrupt(struct test_run *t)
{
	struct meter m = test_meter(t);

	pmi_route(m.guest, PMI_AS_VECTOR);
	m.interrupts = true;
	meter_overflow(&m);
	EXPECT_COUNT(t, "counter.wrapped",
		     IS_AT_MOST(observe_counter(&m), pmu_counter_max(&t->pmu, t->counter) / 2),
		     "a small value after the wrap", NULL);
	if (!observe_pmis(m.guest).n)
		expect_pmis(m.guest, 1, "for one overflow");
}

/* A user may have declared that this host raises no PMI. Its PMU then works as far as it can. */
static bool is_undeclared_failure(struct case_result result, struct counter counter,
				  const struct case_options *options)
{
	result.name = (char *)TEXT("overflow.pmi.vector.%s", counter.name);
	return result.status == STATUS_FAIL &&
	       !options->is_known(&result, options->is_known_context);
}

bool counter_is_broken(const struct host *host, const struct planned_case *c,
		       const struct case_options *options)
{
	static uint64_t tried, broken;
	struct counter counter = c->counter.bit < NR_COUNTER_BITS ? c->counter : gp_counter(0);
	uint64_t bit = BIT64(counter.bit);

	for (int i = 0; i < PROBE_TRIES && !(tried & bit); i++) {
		struct case_try try = try_aside(host, options, count_and_interrupt, counter, NULL);

		broken = (broken & ~bit) |
			 (is_undeclared_failure(try.result, counter, options) ? bit : 0);
		tried |= ~broken & bit;
		case_result_free(&try.result);
	}
	tried |= bit;
	return broken & bit;
}

struct noise_request {
	enum symptom symptom;
	struct control_run run;
	struct rate rate;
};

static void control_noise_of(struct test_run *t)
{
	struct noise_request *request = (struct noise_request *)t->args.row;

	request->rate = control_noise(t, request->symptom, &request->run);
	test_count_check(t, true);
}

void measure_noise(const struct host *host, const struct case_options *options,
		   enum symptom symptom)
{
	struct run_evidence *evidence = options->evidence;
	struct noise_request request = { .symptom = symptom };
	struct case_try try =
		try_aside(host, options, control_noise_of, next_counter(0, 0), &request);

	/* Moves the baseline past the control run's own NMIs, so that they excuse no case. */
	host_took_an_nmi(evidence);
	if (request.run.is_complete) {
		rate_add(&evidence->in_control[symptom], request.rate);
		evidence->control_runs[symptom]++;
	} else {
		evidence->no_control = control_explain_failure(
			&request.run, host, try.result.observed ?: try.result.reason);
	}
	case_result_free(&try.result);
}
