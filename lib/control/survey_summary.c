// SPDX-License-Identifier: GPL-2.0-only
/* What a result says of the survey. */
#include "control/survey.h"
#include "host/summary.h"
#include "util/array.h"

#define OLDEST_TRIED_KVM      LINUX_VERSION(6, 1)
#define SOFTWARE_COUNTS_SINCE LINUX_VERSION(5, 17)

static void add_habit(const struct survey *survey, struct host_summary *summary, const char *name,
		      enum erratum_kind kind, enum control_event event)
{
	enum event_id id = control_event_id(event);
	const struct erratum *erratum = find_erratum(&survey->host.cpu, kind, id);
	bool is_measured = cpu_is_measured(&survey->host.cpu, kind);
	int64_t max = erratum ? erratum->max : 0;

	summary->habits = grow_array(summary->habits, summary->nr_habits, sizeof(*summary->habits));
	summary->habits[summary->nr_habits++] = (struct measurement){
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
		add_habit(survey, summary, "entry", ERRATUM_ENTRY_COUNTS, event);
		add_habit(survey, summary, "exception", ERRATUM_EXCEPTION_COUNTS, event);
		add_habit(survey, summary, "far_branch", ERRATUM_FAR_COUNTS, event);
	}
	add_habit(survey, summary, "skid", ERRATUM_SKID, CONTROL_BRANCHES);
	summary->habits_source = xstrdup(!has_counts			    ? "errata" :
					 cpu_is_measured(cpu, ERRATUM_SKID) ? "measured" :
									      "mixed");
	summary->habits_reason = *survey->reason ? xstrdup(survey->reason) : NULL;
}

char *survey_remark_on_cpu(const struct survey *survey)
{
	if (survey->obstacle || !*survey->measured.disagreement)
		return NULL;
	return xasprintf(
		"On this CPU %s. The bounds follow what was measured. Please send the saved result to the suite's maintainers.",
		survey->measured.disagreement);
}

char *survey_remark_on_kvm(const struct survey *survey)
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
