// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/checkup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "diagnose/blame.h"
#include "report/describe.h"
#include "runner/runner.h"

#define MAX_GLOBS 7

/* What one aspect's cases showed. */
struct evidence {
	struct blamer *blamer;
	struct run_result *run; /* takes the status of every case, for the judge */
	enum health health;
	uint64_t passed, not_passed; /* counters, on any CPU */
	struct case_result worst;    /* the first of them, or the first case if all passed */
};

static enum health health_of(const struct case_result *c)
{
	enum rank rank = case_rank(c);

	if (case_is_failure(c, &(struct verdict_policy){ 0 }))
		return HEALTH_BAD;
	if (rank == RANK_ERROR)
		return HEALTH_UNKNOWN;
	return rank == RANK_BLOCKED ? HEALTH_LIMITED : HEALTH_GOOD;
}

static bool gather(const struct planned_case *c, struct case_result *result, void *context)
{
	struct evidence *evidence = context;
	uint64_t counter = c->counter.bit < NR_COUNTER_BITS ? BIT64(c->counter.bit) : 0;
	enum health health = health_of(result);

	run_result_add_case(evidence->run, &(struct case_result){ .status = result->status,
								  .checked = result->checked });
	*(result->status == STATUS_PASS ? &evidence->passed : &evidence->not_passed) |= counter;
	if (result->status != STATUS_SKIP && health > evidence->health) {
		blame_case(evidence->blamer, c, result);
		case_result_free(&evidence->worst);
		evidence->worst = *result;
		evidence->health = health;
	} else {
		case_result_free(result);
	}
	return true;
}

static uint64_t working_counters(const struct evidence *evidence)
{
	return evidence->passed & ~evidence->not_passed;
}

enum direction {
	NO_DIRECTION,
	NEXT_TO_NOTHING,
	TOO_LOW,
	TOO_HIGH,
};

static enum direction direction_of(const struct case_result *c)
{
	uint64_t observed, min;

	if (!case_value(c, "observed", &observed) || !case_value(c, "min", &min))
		return NO_DIRECTION;
	if ((int64_t)observed >= (int64_t)min)
		return TOO_HIGH;
	return observed <= min / 16 ? NEXT_TO_NOTHING : TOO_LOW;
}

static char *word_counting(const struct host *host, const struct evidence *evidence)
{
	const char *which = evidence->passed ? "Some counters" : "Counters";

	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Each counter counts correctly on its own.");
	if (case_is_flaky(&evidence->worst))
		return xstrdup("Counters miscount now and then.");
	if (!pmu_gp_mask(&host->kvm.pmu))
		return xstrdup(
			"KVM offers guests no PMU, although the host has one and kvm.enable_pmu is on. Look for KVM's messages in dmesg, and try another kernel.");
	if (!strcmp(evidence->worst.check ?: "", "cpuid.nr_gp"))
		return xstrdup("KVM tells guests of the wrong number of counters.");
	switch (direction_of(&evidence->worst)) {
	case TOO_HIGH:
		return xasprintf(
			"%s count too much, even on their own: a guest sees work that it did not do.",
			which);
	case TOO_LOW:
		return xasprintf("%s count too little, even on their own.", which);
	case NEXT_TO_NOTHING:
		if (!evidence->passed)
			return xstrdup(
				"The PMU is enumerated but the hardware is not counting. A guest sees only the few instructions that KVM counts in software. If this host is a virtual machine, its own hypervisor may not count for nested guests.");
		return xstrdup("Some counters do not count at all, even on their own.");
	default:
		return xasprintf("%s do not work, even on their own.", which);
	}
}

static char *word_at_once(const struct host *host, const struct evidence *evidence)
{
	uint64_t gp = pmu_gp_mask(&host->kvm.pmu);
	int working = __builtin_popcountll(working_counters(evidence) & gp);
	enum direction direction = direction_of(&evidence->worst);
	int all = __builtin_popcountll(gp);

	if (evidence->health == HEALTH_GOOD)
		return xasprintf("%s%d GP counters work at once.", working == all ? "All " : "",
				 working);
	if (working == all)
		return xasprintf(
			"All %d GP counters work at once, but not every fixed counter beside them.",
			all);
	return xasprintf(
		"Only %d of %d GP counters work at once; the rest read too %s, with no error.",
		working, all, direction == TOO_HIGH ? "much" : "little");
}

static char *word_interrupts(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Overflow interrupts arrive, as vectors and as NMIs.");
	if (!strcmp(evidence->worst.check ?: "", "pmi.count") &&
	    direction_of(&evidence->worst) == NEXT_TO_NOTHING)
		return xstrdup(
			"Overflow interrupts do not arrive, so sampling (perf record) in a guest will give nothing, even where counting works.");
	return xstrdup("Overflow interrupts misbehave, so sampling in a guest cannot be trusted.");
}

static char *word_writes(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Written values are kept, across bit 31 too.");
	return xstrdup(
		"Writes are mishandled at bit 31 or above, so counts in a guest may be off by 2^31 or more.");
}

static char *word_rings(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Ring filtering is exact.");
	return xstrdup(
		"Ring filtering is not exact, so tools that need repeatable user-mode counts, such as rr, will diverge in a guest.");
}

static char *word_exits(const struct host *host, const struct evidence *evidence)
{
	const char *measured = strstr(evidence->worst.note ?: "", "each exit");

	return xasprintf(
		"On average %s, which is %s %s.", measured ?: "each exit adds an unknown count",
		evidence->health == HEALTH_GOOD ? "as" : "not as",
		cpu_is_measured(&host->cpu, ERRATUM_ENTRY_COUNTS) ? "host perf measured" :
								    "this CPU's errata allow");
}

static const struct examination {
	const char *name;
	char *globs[MAX_GLOBS];
	char *(*word)(const struct host *host, const struct evidence *evidence);
} examinations[NR_ASPECTS] = {
	[ASPECT_COUNTING] = { "counting",
			      { "count.branches", "count.instructions.fixed*",
				"count.cycles.fixed*", "count.ref_cycles.fixed*",
				"count.slots.fixed*", "count.every_cpu",
				"cpuid.advertised.gp_counters" },
			      word_counting },
	[ASPECT_AT_ONCE] = { "at once", { "count.together" }, word_at_once },
	[ASPECT_INTERRUPTS] = { "overflow", { "overflow.pmi.*.gp0" }, word_interrupts },
	[ASPECT_WRITES] = { "writes",
			    { "msr.write", "msr.sign_extension", "migrate.write" },
			    word_writes },
	[ASPECT_RINGS] = { "rings",
			   { "ring.hardware.*.gp0", "ring.intercepted.*.gp0" },
			   word_rings },
	[ASPECT_EXITS] = { "exits", { "isolation.exits" }, word_exits },
};

/* Returns false if the user interrupted it. */
static bool examine(const struct examination *examination, const struct cpu_list *cpus,
		    struct evidence *evidence)
{
	struct runner_options options = { .cases = { .seed = DEFAULT_SEED,
						     .repeat = 1,
						     .timeout = DEFAULT_TIMEOUT,
						     .evidence =
							     evidence->blamer->survey->evidence },
					  .jobs = MAX(1, MIN(cpus->count, MAX_JOBS)) };
	const struct host *host = &evidence->blamer->survey->host;
	struct selection selection = { .globs = examination->globs };
	struct plan plan;
	int signal;

	while (selection.nr_globs < MAX_GLOBS && examination->globs[selection.nr_globs])
		selection.nr_globs++;
	plan_select(&plan, host, &selection);
	if (cpus->count)
		plan_spread(&plan, cpus);
	signal = run_plan(&plan, host, &options, gather, evidence).signal;
	plan_free(&plan);
	return !signal && evidence->worst.name;
}

static void conclude(struct aspect_finding *finding, const struct examination *examination,
		     const struct evidence *evidence)
{
	const struct case_result *worst = &evidence->worst;
	/* Where the host holds the counters, only their number has been measured. */
	bool measured = evidence->health == HEALTH_GOOD || evidence->health == HEALTH_BAD ||
			(evidence->health == HEALTH_LIMITED && examination->word == word_at_once);
	char *words = measured ? examination->word(&evidence->blamer->survey->host, evidence) :
				 xstrdup("It could not be measured.");
	char *detail, *blame;

	finding->health = evidence->health;
	if (evidence->health == HEALTH_GOOD) {
		finding->text = words;
		return;
	}
	detail = worst->advice ? xasprintf("%s; %s", worst->reason, worst->advice) :
				 describe_outcome(worst);
	blame = evidence->health == HEALTH_BAD ? describe_blame(worst) : NULL;
	finding->text = xasprintf("%s\n%s: %s%s%s", words, worst->name, detail,
				  blame ? "\nblame: " : "", blame ?: "");
	finding->rerun = xasprintf("vpmu-check run %s", worst->rerun);
	free(blame);
	free(detail);
	free(words);
}

static void examine_hardware(struct aspect_finding *finding, struct blamer *blamer,
			     const struct cpu_list *cpus)
{
	struct exam first = { .flaw = FLAW_NONE };
	char *cause, *evidence;
	size_t flawed = 0;

	*finding = (struct aspect_finding){ .name = "hardware", .health = HEALTH_GOOD };
	for (size_t i = 0; i < cpus->count; i++) {
		struct exam exam = blamer_examine(blamer, cpus->cpus[i]);

		if (exam.flaw > FLAW_NOT_EXAMINED ? !flawed++ : !flawed && exam.flaw)
			first = exam;
	}
	if (first.flaw == FLAW_NONE) {
		finding->text =
			xasprintf("With no VM, host perf counts exactly and takes samples on %s.",
				  cpus->count > 1 ? TEXT("all %zu CPUs", cpus->count) :
						    TEXT("CPU %d", cpus->cpus[0]));
		return;
	}
	if (first.flaw == FLAW_NOT_EXAMINED) {
		finding->health = HEALTH_NOT_JUDGED;
		finding->text = xasprintf("Not examined: host perf on CPU %d: %s.", first.cpu,
					  strerror(first.error));
		return;
	}
	cause = exam_cause(&first);
	evidence = exam_evidence(&first);
	finding->health = HEALTH_BAD;
	finding->text = xasprintf("%s%s: %s.", cause,
				  flawed > 1 ? TEXT(", and %zu of the %zu CPUs have such a fault",
						    flawed, cpus->count) :
					       "",
				  evidence);
	finding->rerun = xasprintf("vpmu-check native --cpus %d", first.cpu);
	free(cause);
	free(evidence);
}

/* A counter that miscounts fails cases of every kind, each in misleading words of its own. */
static bool only_echoes_hardware(const struct checkup *checkup, const struct evidence *evidence)
{
	const struct case_result *worst = &evidence->worst;

	return checkup->is_hardware_at_fault && evidence->health == HEALTH_BAD && worst->cause &&
	       !case_is_blamed_on(worst, BLAME_KVM) &&
	       !(!strcmp(worst->check, "pmi.count") && direction_of(worst) == NEXT_TO_NOTHING);
}

void checkup_run(struct checkup *checkup, const struct survey *survey, const struct cpu_list *cpus)
{
	struct blamer blamer = { .survey = survey };
	struct run_result run = { .complete = true };
	const char *obstacle = NULL;

	*checkup = (struct checkup){ .counters = pmu_counter_mask(&survey->host.kvm.pmu) };
	examine_hardware(&checkup->findings[ASPECT_HARDWARE], &blamer, cpus);
	checkup->health = checkup->findings[ASPECT_HARDWARE].health;
	checkup->is_hardware_at_fault = checkup->health == HEALTH_BAD;

	for (enum aspect aspect = ASPECT_COUNTING; aspect < NR_ASPECTS; aspect++) {
		struct aspect_finding *finding = &checkup->findings[aspect];
		struct evidence evidence = { .blamer = &blamer, .run = &run };

		finding->name = examinations[aspect].name;
		if (!obstacle && !examine(&examinations[aspect], cpus, &evidence)) {
			obstacle = "the check was interrupted";
			run.complete = false;
		}
		if (obstacle) {
			finding->health = HEALTH_UNKNOWN;
			finding->text = xasprintf("Not measured: %s.", obstacle);
		} else if (only_echoes_hardware(checkup, &evidence)) {
			finding->text = xstrdup("Not judged: the hardware's fault spoils it.");
		} else {
			conclude(finding, &examinations[aspect], &evidence);
		}

		/* Every other aspect would only repeat this one's news, in misleading words. */
		if (aspect == ASPECT_COUNTING && finding->health == HEALTH_BAD && !evidence.passed)
			obstacle = "no counter counts correctly";
		if (aspect == ASPECT_COUNTING)
			checkup->work_alone = working_counters(&evidence);
		if (aspect == ASPECT_AT_ONCE)
			checkup->work_together = working_counters(&evidence);
		checkup->health = MAX(checkup->health, finding->health);
		case_result_free(&evidence.worst);
	}
	if (checkup->is_hardware_at_fault)
		run_result_add_case(&run, &(struct case_result){ .status = STATUS_FAIL });
	checkup->verdict = run_verdict(&run, &(struct verdict_policy){ 0 });
	run_result_free(&run);
	blamer_free(&blamer);
}

static char *word_without_pmu(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup(
			"KVM's CPUID and MSRs agree that there is no PMU, so a VMM can start, save and restore guests.");
	return xstrdup(
		"KVM's CPUID and MSRs do not agree that there is no PMU. QEMU may abort with \"failed to set MSR\"; start its guests with '-cpu ...,pmu=off', and try another kernel.");
}

struct aspect_finding checkup_without_pmu(const struct survey *survey)
{
	static const struct examination contract = { "no PMU", { "no_pmu" }, word_without_pmu };
	struct aspect_finding finding = { .name = contract.name, .health = HEALTH_UNKNOWN };
	struct blamer blamer = { .survey = survey };
	struct run_result run = { 0 };
	struct evidence evidence = { .blamer = &blamer, .run = &run };

	if (examine(&contract, &(struct cpu_list){ 0 }, &evidence))
		conclude(&finding, &contract, &evidence);
	else
		finding.text = xstrdup("Not measured: the check was interrupted.");
	case_result_free(&evidence.worst);
	run_result_free(&run);
	blamer_free(&blamer);
	return finding;
}

void aspect_finding_free(struct aspect_finding *finding)
{
	free(finding->text);
	free(finding->rerun);
}

void checkup_free(struct checkup *checkup)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++)
		aspect_finding_free(&checkup->findings[aspect]);
}
