// SPDX-License-Identifier: GPL-2.0-only
/*
 * KVM is blamed only once the hardware has been cleared: host perf has counted the same thing
 * rightly on every CPU that the case could have run on, and inside a guest too.
 */
#include "diagnose/blame.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "vpmu/perf.h"

/* A longer count is not worth repeating only to compare the two shortfalls. */
#define MAX_REPEATED_BRANCHES 1000000

struct suspect {
	struct blamer *blamer;
	const struct host *host;
	const struct planned_case *c;
	struct case_result *result;
	int cpu; /* one that it ran on */
	/* What the check compared, if it was a number. */
	int64_t observed, min, max;
};

struct exam blamer_examine(struct blamer *blamer, int cpu)
{
	for (size_t i = 0; i < blamer->nr_exams; i++)
		if (blamer->exams[i].cpu == cpu)
			return blamer->exams[i];
	blamer->exams = grow_array(blamer->exams, blamer->nr_exams, sizeof(*blamer->exams));
	return blamer->exams[blamer->nr_exams++] = examine_cpu(&blamer->survey->host, cpu);
}

void blamer_free(struct blamer *blamer)
{
	free(blamer->exams);
}

static bool check_is(const struct suspect *s, const char *prefix)
{
	return !strncmp(s->result->check ?: "", prefix, strlen(prefix));
}

static bool is_about_overflow(const struct suspect *s)
{
	return s->result->blame_inputs.is_of_overflow;
}

/* No flaw of a counter's makes it run while KVM is to keep it off, or gives it an interrupt. */
static bool counted_with_no_work(const struct suspect *s)
{
	/* Of these, a flaw can cause more than none: a late PMI, a sleep, a count that a mask lets
	 * by. */
	if (check_is(s, "pmi.position") || check_is(s, "halt.") || check_is(s, "software."))
		return false;
	return !s->max && s->observed > 0 && !s->result->blame_inputs.op;
}

static bool conclude(struct suspect *s, enum blame blame, const char *evidence, const char *cause)
{
	case_set_blame(s->result, blame, xstrdup(evidence), xstrdup(cause));
	return true;
}

/* In a virtual machine, what seems to be the CPU is the work of another hypervisor. */
static enum blame hardware(const struct suspect *s)
{
	return s->host->is_virtual_machine ? BLAME_HOST : BLAME_CPU;
}

static bool ran_on(const struct suspect *s, int cpu)
{
	const struct blame_inputs *blame_inputs = &s->result->blame_inputs;

	for (unsigned int i = 0; i < blame_inputs->nr_cpus; i++)
		if (blame_inputs->cpus[i] == cpu)
			return true;
	return false;
}

static char *evidence_of_flaw(const struct suspect *s, const struct exam *exam)
{
	int64_t shortfall = s->min - s->observed;
	struct exam again;

	if (exam->flaw != FLAW_LOSES_EVENTS || !check_is(s, "count.branches") || shortfall <= 0 ||
	    s->min > MAX_REPEATED_BRANCHES)
		return exam_evidence(exam);
	again = examine_branches(s->host, exam->cpu, s->min);
	if (again.flaw != FLAW_LOSES_EVENTS)
		return exam_evidence(exam);
	if ((int64_t)(again.expected - again.observed) != shortfall)
		return exam_evidence(&again);
	return xasprintf("host perf on CPU %d is short by the same %" PRId64 ", with no VM",
			 exam->cpu, shortfall);
}

static bool could_explain(const struct suspect *s, const struct exam *exam)
{
	if (exam->flaw == FLAW_NO_PMI)
		return is_about_overflow(s) && !counted_with_no_work(s);
	return exam->flaw == FLAW_GAINS_EVENTS ||
	       (exam->flaw == FLAW_LOSES_EVENTS && !counted_with_no_work(s));
}

static void blame_flaw(struct suspect *s, const struct exam *exam)
{
	char *evidence = evidence_of_flaw(s, exam), *cause = exam_cause(exam);

	/* A thread can visit a CPU and leave it again within one KVM_RUN. */
	if (ran_on(s, exam->cpu))
		conclude(s, hardware(s), evidence, cause);
	else
		conclude(s, BLAME_UNKNOWN,
			 TEXT("%s; the case was not seen on that CPU, and --cpus would keep it off",
			      evidence),
			 cause);
	free(evidence);
	free(cause);
}

static bool blame_unexamined(struct suspect *s, const struct exam *exam)
{
	bool is_refused = exam->error == EACCES || exam->error == EPERM;

	return conclude(
		s, BLAME_UNKNOWN,
		is_refused ? "host perf may not be asked what the hardware counts; " PERF_REMEDY :
			     TEXT("host perf cannot count on CPU %d: %s", exam->cpu,
				  strerror(exam->error)),
		NULL);
}

/* Looks first at the CPUs that the case was seen on, and then at all that it could have used. */
static bool blame_counters(struct suspect *s)
{
	const struct blame_inputs *blame_inputs = &s->result->blame_inputs;
	struct cpu_list others = s->c->cpu == ANY_CPU ? cpus_allowed() : (struct cpu_list){ 0 };
	bool blamed = false;

	for (size_t i = 0; i < blame_inputs->nr_cpus + others.count && !blamed; i++) {
		struct exam exam =
			blamer_examine(s->blamer, i < blame_inputs->nr_cpus ?
							  blame_inputs->cpus[i] :
							  others.cpus[i - blame_inputs->nr_cpus]);

		if (exam.flaw == FLAW_NOT_EXAMINED) {
			blamed = blame_unexamined(s, &exam);
		} else if (could_explain(s, &exam)) {
			blame_flaw(s, &exam);
			blamed = true;
		}
	}
	free(others.cpus);
	return blamed;
}

static bool blame_by_control_run(struct suspect *s)
{
	const struct survey *survey = s->blamer->survey;
	enum control_finding finding = survey->measured.finding;
	/* On Intel KVM switches perf's counters at each entry and exit. On AMD the CPU does. */
	bool kvm_has_a_part = pmu_is_intel(&s->host->hardware) && finding != CONTROL_EXCEEDS_CAP;

	if (s->result->blame_inputs.control_failed_too)
		return conclude(
			s, kvm_has_a_part ? BLAME_UNKNOWN : hardware(s),
			"in a guest that has no use for its PMU, host perf too loses a count or a PMI now and then",
			"Host perf's own counts of a guest are wrong");
	if (finding == CONTROL_IS_SOUND || counted_with_no_work(s) ||
	    (finding == CONTROL_GETS_NO_PMI && !is_about_overflow(s)) ||
	    (finding == CONTROL_EXCEEDS_CAP && s->observed < s->min))
		return false;
	if (finding == CONTROL_DID_NOT_RUN)
		return conclude(
			s, BLAME_UNKNOWN,
			TEXT("host perf counts rightly outside a guest, but was not tried in one: %s",
			     survey->reason),
			NULL);
	return conclude(
		s, kvm_has_a_part ? BLAME_UNKNOWN : hardware(s),
		TEXT("in a guest that has no use for its PMU, host perf on CPU %d %s too%s",
		     survey->cpu, survey->measured.detail,
		     kvm_has_a_part ? "; the CPU and KVM's switch of the counters share that" : ""),
		"Host perf's own counts of a guest are wrong");
}

/* For an event or a selector bit that neither the exam nor the control run has tried. */
static bool blame_by_same_loop(struct suspect *s)
{
	const struct blame_inputs *blame_inputs = &s->result->blame_inputs;
	bool is_too_small = s->observed < s->min;
	uint64_t count;

	if (!blame_inputs->op || !examine_loop(s->cpu, blame_inputs->config, blame_inputs->op,
					       blame_inputs->iterations, &count))
		return false;
	if (is_too_small ? (int64_t)count < s->min : (int64_t)count > s->max)
		return conclude(s, hardware(s),
				TEXT("host perf on CPU %d counts %" PRIu64 " for event %#" PRIx64
				     " in the same loop, with no VM, which is too %s as well",
				     s->cpu, count, blame_inputs->config,
				     is_too_small ? "few" : "many"),
				TEXT("Event %#" PRIx64 " does not count as the suite expects",
				     blame_inputs->config));
	return conclude(s, BLAME_KVM,
			TEXT("host perf on CPU %d counts %" PRIu64 " for event %#" PRIx64
			     " in the same loop",
			     s->cpu, count, blame_inputs->config),
			NULL);
}

/* These counts are KVM's alone, provided that the counter mask silences the hardware. */
static bool blame_software_count(struct suspect *s)
{
	uint64_t config = s->result->blame_inputs.config, count;

	if (!check_is(s, "software.") || !examine_loop(s->cpu, config, &op_loop, MIN_SKID, &count))
		return false;
	return conclude(
		s, count ? hardware(s) : BLAME_KVM,
		TEXT("host perf on CPU %d counts %" PRIu64 " for event %#" PRIx64
		     ", so the count is %sKVM's own",
		     s->cpu, count, config, count ? "not only " : ""),
		count ? "A counter mask that no cycle reaches does not silence the counter" : NULL);
}

/* Failures that are wrong by the same amount of the same event most likely have one cause. */
static const char *describe_miscount(char *text, const struct suspect *s)
{
	const char *unit = check_is(s, "count.instructions") ? "instructions" : "branches";
	const char *each = " each time";
	int64_t excess;

	if (!check_is(s, TEXT("count.%s", unit)) || !s->max)
		return NULL;
	if (!s->observed)
		return format_text(text, "A counter that should count %s stays at 0", unit);
	if (!case_value(s->result, "excess_each", (uint64_t *)&excess) || !excess) {
		each = "";
		if (!case_value(s->result, "excess", (uint64_t *)&excess))
			return NULL;
	}
	return format_text(text, "A count of %s is %ld too %s%s", unit, labs(excess),
			   excess < 0 ? "low" : "high", each);
}

static void blame_count(struct suspect *s)
{
	const struct pmu *pmu = &s->host->hardware;
	uint64_t config = s->result->blame_inputs.config;
	bool is_plain = config == pmu_event_code(pmu, EVENT_INSTRUCTIONS) ||
			config == pmu_event_code(pmu, EVENT_BRANCHES);
	char text[TEXT_SIZE];

	if (blame_counters(s) || blame_by_control_run(s) || blame_software_count(s) ||
	    (!is_plain && !is_about_overflow(s) && blame_by_same_loop(s)))
		return;
	if (is_plain || is_about_overflow(s) || counted_with_no_work(s))
		conclude(
			s, BLAME_KVM,
			TEXT("host perf on CPU %d counts exactly and gets its PMIs, inside a guest and outside",
			     s->cpu),
			describe_miscount(text, s));
	else
		conclude(
			s, BLAME_UNKNOWN,
			"host perf counts instructions and branches exactly, but this case rests on what other events count",
			NULL);
}

static int64_t value_or(const struct case_result *result, const char *name, int64_t otherwise)
{
	uint64_t value;

	return case_value(result, name, &value) ? (int64_t)value : otherwise;
}

/* Returns whether there is a failure that is still to be blamed. */
static bool begin(struct suspect *s, struct blamer *blamer, const struct planned_case *c,
		  struct case_result *result)
{
	*s = (struct suspect){ .blamer = blamer,
			       .host = &blamer->survey->host,
			       .c = c,
			       .result = result,
			       .cpu = result->blame_inputs.nr_cpus ? result->blame_inputs.cpus[0] :
								     sched_getcpu(),
			       .observed = value_or(result, "observed", 0),
			       .min = value_or(result, "min", INT64_MIN),
			       .max = value_or(result, "max", INT64_MAX) };
	if (result->blame)
		return false;
	if (result->status == STATUS_BLOCKED)
		conclude(s, BLAME_HOST, "host perf cannot get the counters either", NULL);
	if (result->status == STATUS_TIMEOUT)
		conclude(s, BLAME_UNKNOWN, "a hang leaves nothing to compare with host perf", NULL);
	return result->status == STATUS_FAIL || result->status == STATUS_KNOWN;
}

void blame_case(struct blamer *blamer, const struct planned_case *c, struct case_result *result)
{
	struct suspect s;

	if (!begin(&s, blamer, c, result))
		return;
	if (c->test->rests_on)
		conclude(&s, BLAME_UNKNOWN,
			 TEXT("host perf is not asked about %s", c->test->rests_on), NULL);
	else if (result->blame_inputs.symptom != SYMPTOM_INTERFACE)
		blame_count(&s);
	else if (s.host->is_virtual_machine && (planned_case_needs(c) & NEEDS_LBR))
		conclude(&s, BLAME_UNKNOWN,
			 "KVM passes the LBR registers on to this host's own hypervisor", NULL);
	else
		conclude(&s, BLAME_KVM,
			 "no hardware counter bears on this answer, which is KVM's alone", NULL);
}

void blame_native_case(struct blamer *blamer, const struct planned_case *c,
		       struct case_result *result)
{
	struct suspect s;
	struct exam exam;

	if (!begin(&s, blamer, c, result))
		return;
	if (s.host->is_virtual_machine) {
		conclude(
			&s, BLAME_UNKNOWN,
			"a guest cannot tell its hypervisor's fault from the CPU's; 'vpmu-check run' on its host can",
			NULL);
		return;
	}
	exam = blamer_examine(blamer, s.cpu);
	if (could_explain(&s, &exam))
		blame_flaw(&s, &exam);
	else if (result->blame_inputs.symptom != SYMPTOM_INTERFACE)
		conclude(&s, BLAME_CPU,
			 "no hypervisor takes part, so the CPU does not count as the suite expects",
			 NULL);
	else
		conclude(&s, BLAME_HOST, "the kernel's perf driver refuses it", NULL);
}
