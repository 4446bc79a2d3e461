// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/survey.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "case/try_state.h"
#include "diagnose/native/events.h"
#include "diagnose/native/steps.h"
#include "host/contention.h"
#include "host/kvm.h"
#include "host/limits.h"
#include "host/sample_rate.h"
#include "runner/runner.h"
#include "vpmu/guest.h"
#include "vpmu/perf.h"

#define NO_SUCH_MSR   0x1234abcd
#define UD_VECTOR     6
#define PROVOCATIONS  200
#define COUNTER_READS 32

/* What the survey's processes hand back. */
struct findings {
	struct control_run control;
	enum setting force_emulation, ignore_msrs;
	bool mediated;
	char trouble[TEXT_SIZE]; /* if the latest did not pass */
};

static struct findings *findings_of(const struct test_run *t)
{
	return (struct findings *)t->args.row;
}

static enum setting setting_from(struct guest *g, struct request request, unsigned int vector)
{
	const struct step *step;

	request.outcome =
		(struct outcome){ .may_succeed = true, .may_fault = true, .vector = vector };
	step = guest_queue(g, &request);
	guest_run(g);
	return step->fault ? SETTING_OFF : SETTING_ON;
}

static void probe_settings(struct test_run *t)
{
	struct findings *findings = findings_of(t);
	struct guest *g = guest_new(t, &t->pmu);
	uint64_t exits;

	findings->force_emulation =
		setting_from(g, (struct request){ .op = &op_emulated_nop }, UD_VECTOR);
	findings->ignore_msrs =
		setting_from(g, (struct request){ .op = &op_rdmsr, .ecx = NO_SUCH_MSR }, GP_VECTOR);
	test_count_check(t, true);
	if (!pmu_gp_mask(&t->pmu))
		return;
	/* Only a mediated vPMU lets a guest read a counter with no exit. */
	exits = guest_exits(g);
	guest_queue(g, &(struct request){ &op_rdmsr, COUNTER_READS,
					  pmu_counter_msr(&t->pmu, gp_counter(0)), 0, SUCCEEDS,
					  NULL });
	guest_run(g);
	findings->mediated = guest_exits(g) - exits < COUNTER_READS;
}

static bool host_perf_counts_nothing(const struct host *host, enum event_id event)
{
	struct native_event perf;
	struct native_steps list;
	uint64_t count;
	bool is_dead;

	if (!native_event_open(&perf, pmu_event_code(&host->hardware, event), 0))
		return false;
	native_measure(&list, workload_for_event(event), PROVOCATIONS, 0);
	is_dead = perf_read(perf.fd, &count) && !count;
	native_event_close(&perf);
	return is_dead;
}

/* Some clouds sell the events of the last-level cache apart, and leave them in CPUID. */
static void find_withheld_events(struct host *host)
{
	static const enum event_id events[] = { EVENT_LLC_REFERENCES, EVENT_LLC_MISSES };

	if (!host->is_virtual_machine || host_perf_counts_nothing(host, EVENT_BRANCHES))
		return;
	for (size_t i = 0; i < COUNT_OF(events); i++)
		if (host_perf_counts_nothing(host, events[i]))
			host->cpu.withheld_events |= BIT64(events[i]);
}

static void measure_cpu(struct test_run *t)
{
	control_run(t, &findings_of(t)->control);
	test_count_check(t, true);
}

static bool note_trouble(const struct planned_case *c, struct case_result *result, void *context)
{
	struct findings *findings = context;

	(void)c;
	if (result->status == STATUS_PASS)
		*findings->trouble = '\0';
	else if (result->expected && result->observed)
		format_text(findings->trouble, "expected %s; observed %s", result->expected,
			    result->observed);
	else
		format_text(findings->trouble, "%s", result->reason ?: status_name(result->status));
	case_result_free(result);
	return true;
}

/* As a case is run, so that a hang or a crash in it costs no more than one would. */
static bool run_apart(struct survey *survey, void (*body)(struct test_run *t),
		      struct findings *findings)
{
	const struct test test = {
		.name = "survey", .proves = "", .needs = NEEDS_NO_GUEST, .run = body
	};
	struct planned_case c = { .test = &test,
				  .name = "survey",
				  .counter = next_counter(0, 0),
				  .args.row = findings,
				  .cpu = ANY_CPU };
	struct runner_options options = { .cases = { .repeat = 1, .timeout = DEFAULT_TIMEOUT },
					  .jobs = 1 };
	struct runner_totals totals;

	strcpy(findings->trouble, "it was interrupted");
	totals = run_plan(&(struct plan){ &c, 1, 1 }, &survey->host, &options, note_trouble,
			  findings);
	survey->vms_made += totals.vms_made;
	if (totals.signal)
		raise(totals.signal);
	return !*findings->trouble;
}

static void set_obstacle(struct survey *survey, struct obstacle obstacle, char *cause)
{
	*stpncpy(survey->cause, cause, sizeof(survey->cause) - 1) = '\0';
	free(cause);
	survey->found = obstacle;
	survey->found.cause = survey->cause;
	survey->obstacle = &survey->found;
}

static void find_who_took_pmu(struct survey *survey)
{
	bool watchdog = survey->host.nmi_watchdog == SETTING_ON;
	char *users = host_perf_users();
	struct obstacle obstacle = {
		.id = "pmu-taken",
		.remedy =
			watchdog ?
				"Run 'sysctl kernel.nmi_watchdog=0' and stop any agent that uses perf, or reload KVM without enable_mediated_pmu." :
				"Stop whatever uses perf without exclude_guest, or reload KVM without enable_mediated_pmu.",
	};

	set_obstacle(
		survey, obstacle,
		xasprintf(
			"KVM's mediated vPMU is on, and KVM_CREATE_VCPU gives EBUSY, as it does while a host perf event counts guests too. %s %s%s.",
			watchdog ? "The NMI watchdog is on, and has such an event." :
			survey->host.nmi_watchdog == SETTING_OFF ?
				   "The NMI watchdog is off." :
				   "This kernel shows no NMI watchdog.",
			users ? "These have perf events open: " :
				"No process that this user can see has a perf event open",
			users ?: ""));
	free(users);
}

static void find_counters_taken(struct survey *survey)
{
	char *users = host_perf_users();
	struct obstacle obstacle = {
		.id = "counters-taken",
		.remedy =
			"Stop whatever has pinned perf events on the host, such as a monitoring agent.",
	};

	survey->counters_are_taken = true;
	set_obstacle(
		survey, obstacle,
		xasprintf(
			"The host's own pinned perf events hold every counter, so a guest's would count nothing.%s%s%s",
			users ? " These have perf events open: " : "", users ?: "",
			users ? "." : ""));
	free(users);
}

static void find_host_counted(struct survey *survey, const char *evidence)
{
	struct obstacle obstacle = {
		.id = "host-counted",
		.in_hardware = true,
		.remedy =
			survey->host.is_virtual_machine ?
				"Run on bare metal. This machine is a virtual machine, and its hypervisor does not keep a nested guest's counts apart; 'vpmu-check native' checks the PMU that it has itself. " TRY_THE_LAB :
				"Check the firmware and the microcode, and report it to the CPU's vendor. " TRY_THE_LAB,
	};

	set_obstacle(
		survey, obstacle,
		xasprintf("Counters that should see only guests count this host's own work too, "
			  "so a guest's counts would be too high: %s.",
			  evidence));
}

static void set_no_control(struct survey *survey, struct lack lack)
{
	survey->evidence->no_control = lack;
	format_text(survey->reason, "%.300s; %s", lack.cause, lack.remedy);
}

static void take_control_run(struct survey *survey, const struct findings *findings)
{
	const struct control_run *control = &findings->control;
	struct measured_cpu *measured = &survey->measured;

	survey->cpu = control->cpu;
	if (control_counts_host(control)) {
		find_host_counted(
			survey,
			TEXT("a guest-only perf event saw %lu branches in a loop of %lu, with no guest running",
			     control->host_loop_seen, control->host_loop));
		return;
	}
	if (!control->is_complete) {
		set_no_control(survey,
			       control_explain_failure(control, &survey->host, findings->trouble));
		return;
	}
	bias_from_control_run(measured, control, &survey->host.cpu);
	survey->host.cpu.biases = &measured->biases;
	if (measured->finding != CONTROL_IS_SOUND && measured->finding != CONTROL_EXCEEDS_CAP)
		format_text(survey->reason, "in a guest, host perf %s", measured->detail);
	/* On bare metal that may be a bug in KVM's switch of the counters: let cases show it. */
	if (measured->finding == CONTROL_COUNTS_HOST && survey->host.is_virtual_machine)
		find_host_counted(survey, survey->reason);
}

static void survey_with(struct survey *survey, struct findings *findings, bool may_intrude)
{
	struct host *host = &survey->host;

	host->kvm.pmu_is_taken = (host->mediated || !host->has_parameters) && kvm_finds_pmu_taken();
	if (host->kvm.pmu_is_taken) {
		find_who_took_pmu(survey);
		return;
	}
	if (!host->has_parameters && run_apart(survey, probe_settings, findings)) {
		host->force_emulation = findings->force_emulation;
		host->ignore_msrs = findings->ignore_msrs;
		host->mediated = findings->mediated;
	}
	if (!survey->obstacle && !host->mediated && host_holds_every_counter(host))
		find_counters_taken(survey);
	if (survey->obstacle)
		return;
	find_withheld_events(host);
	if (host->mediated && !may_intrude) {
		set_no_control(
			survey,
			(struct lack){
				"with the mediated vPMU, a control run would keep other VMs from starting",
				"use 'vpmu-check run --intrusive'" });
		return;
	}
	run_apart(survey, measure_cpu, findings);
	take_control_run(survey, findings);
}

static void begin(struct survey *survey, const struct host *host)
{
	*survey = (struct survey){ .host = *host,
				   .reason = "no guest was run",
				   .evidence = run_evidence_new(),
				   .sample_rate = perf_sample_rate() };
}

void survey_skip(struct survey *survey, const struct host *host)
{
	begin(survey, host);
	run_evidence_assume_control(survey->evidence);
}

void survey_host(struct survey *survey, const struct host *host, bool may_intrude)
{
	struct findings *findings;

	begin(survey, host);
	survey->obstacle = host_find_obstacle(host);
	if (survey->obstacle && !host_has_kvm_without_pmu(host))
		return;
	findings = mmap(NULL, sizeof(*findings), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (findings == MAP_FAILED)
		give_up_for_lack("cannot map memory", errno);
	*survey->reason = '\0';
	survey_with(survey, findings, may_intrude);
	munmap(findings, sizeof(*findings));
	if (survey->host.mediated)
		survey->evidence->host_nmis = host_count_nmis();
}
