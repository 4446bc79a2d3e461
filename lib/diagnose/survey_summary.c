// SPDX-License-Identifier: GPL-2.0-only
/* What a result says of the survey. */
#include "diagnose/survey.h"
#include "host/sample_rate.h"
#include "host/summary.h"
#include "host/untested.h"
#include "util/array.h"

#define OLDEST_TRIED_KVM      LINUX_VERSION(6, 1)
#define SOFTWARE_COUNTS_SINCE LINUX_VERSION(5, 17)

static void add_bias(const struct survey *survey, struct host_summary *summary, const char *name,
		     enum erratum_kind kind, enum control_event event)
{
	enum event_id id = control_event_id(event);
	const struct erratum *erratum = find_erratum(&survey->host.cpu, kind, id);
	bool is_measured = cpu_is_measured(&survey->host.cpu, kind);
	int64_t max = erratum ? erratum->max : 0;

	summary->biases = grow_array(summary->biases, summary->nr_biases, sizeof(*summary->biases));
	summary->biases[summary->nr_biases++] = (struct measurement){
		.name = xstrdup(name),
		.unit = xstrdup(arch_events[id].unit),
		.value = is_measured ? survey->measured.seen[kind][event] : max,
		.min = erratum ? (int64_t)erratum->min - erratum->loss : 0,
		.max = max,
	};
}

void survey_summarize(const struct survey *survey, struct host_summary *summary)
{
	const struct cpu_model *cpu = &survey->host.cpu;
	bool has_counts = cpu_is_measured(cpu, ERRATUM_ENTRY_COUNTS);

	host_summarize(&survey->host, summary);
	if (survey->obstacle)
		return;
	for (enum control_event event = 0; event < NR_CONTROL_EVENTS; event++) {
		add_bias(survey, summary, "entry", ERRATUM_ENTRY_COUNTS, event);
		add_bias(survey, summary, "exception", ERRATUM_EXCEPTION_COUNTS, event);
		add_bias(survey, summary, "far_branch", ERRATUM_FAR_COUNTS, event);
	}
	add_bias(survey, summary, "skid", ERRATUM_SKID, CONTROL_BRANCHES);
	summary->bias_source = xstrdup(!has_counts			  ? "errata" :
				       cpu_is_measured(cpu, ERRATUM_SKID) ? "measured" :
									    "mixed");
	summary->bias_reason = *survey->reason ? xstrdup(survey->reason) : NULL;
}

static char *remark_on_cpu(const struct survey *survey)
{
	if (survey->obstacle || !*survey->measured.disagreement)
		return NULL;
	return xasprintf(
		"On this CPU %s. The bounds follow what was measured. Please send the saved result to the suite's maintainers.",
		survey->measured.disagreement);
}

static char *remark_on_kvm(const struct survey *survey)
{
	unsigned int version = survey->host.kernel;

	if (survey->host.kvm.open_error || survey->obstacle || version >= OLDEST_TRIED_KVM)
		return NULL;
	return xasprintf(
		"This KVM is older than Linux 6.1's, the oldest that the suite knows, so a failure may be a bug that was fixed long ago.%s",
		version < SOFTWARE_COUNTS_SINCE ?
			" Before 5.17, KVM did not count the instructions that it intercepts." :
			"");
}

static char *remark_on_earlier_report(const struct kernel_watch *kernel)
{
	if (!*kernel->earlier)
		return NULL;
	return xasprintf(
		"KVM or perf had already warned before this run, and most warnings come only once between reboots: %s",
		kernel->earlier);
}

static char *remark_on_other_report(const struct kernel_watch *kernel)
{
	if (!*kernel->elsewhere)
		return NULL;
	return xasprintf("During the run the kernel reported a fault outside KVM and perf: %s",
			 kernel->elsewhere);
}

/* Any guest that takes samples can have this effect, and only root can undo it. */
static char *restore_sample_rate(unsigned long before)
{
	unsigned long now = perf_sample_rate();

	if (!now || now >= before || perf_set_sample_rate(before))
		return NULL;
	return xasprintf(
		"The kernel found the run's PMIs slow to handle, and lowered perf's highest sample rate to %lu. To put it back, run as root: sysctl kernel.perf_event_max_sample_rate=%lu",
		now, before);
}

void survey_finish(struct survey *survey, struct run_result *run)
{
	char *remarks[] = { remark_on_cpu(survey),
			    remark_on_kvm(survey),
			    survey->obstacle ? NULL : host_describe_untested(&survey->host),
			    remark_on_earlier_report(&survey->evidence->kernel),
			    remark_on_other_report(&survey->evidence->kernel),
			    restore_sample_rate(survey->sample_rate) };

	for (size_t i = 0; i < COUNT_OF(remarks); i++)
		if (remarks[i])
			run_result_add_notice(run, remarks[i]);
	run_evidence_free(survey->evidence);
	survey->evidence = NULL;
}
