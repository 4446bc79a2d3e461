// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts into a run's result what was learnt of the host before the first case (the preflight): the
 * CPU's biases, which are the extra counts and the skid that cases tolerate, and some notices.
 */
#include "diagnose/preflight.h"
#include "host/contention.h"
#include "host/probe.h"
#include "util/array.h"

#define OLDEST_TRIED_KVM      LINUX_VERSION(6, 1)
#define SOFTWARE_COUNTS_SINCE LINUX_VERSION(5, 17)

static void add_bias(const struct preflight *p, struct host_summary *summary, const char *name,
		     enum erratum_kind kind, enum control_event event)
{
	enum event_id id = control_event_id(event);
	const struct erratum *erratum = find_erratum(&p->host.cpu, kind, id);
	int64_t max = erratum ? erratum->max : 0;

	summary->biases = grow_array(summary->biases, summary->nr_biases, sizeof(*summary->biases));
	summary->biases[summary->nr_biases++] = (struct measurement){
		.name = xstrdup(name),
		.unit = xstrdup(arch_events[id].unit),
		.value =
			bias_was_measured(&p->host.cpu, kind) ? p->measured.seen[kind][event] : max,
		/* ->loss is how many events the erratum may take away. */
		.min = erratum ? (int64_t)erratum->min - erratum->loss : 0,
		.max = max,
	};
}

void preflight_summarize(const struct preflight *p, struct host_summary *summary)
{
	bool has_counts = bias_was_measured(&p->host.cpu, ERRATUM_ENTRY_COUNTS);
	bool has_skid = bias_was_measured(&p->host.cpu, ERRATUM_SKID);

	host_summarize(&p->host, summary);
	if (p->obstacle)
		return;
	/* The control experiment counts instructions and branches in a guest with host perf. */
	for (enum control_event event = 0; event < NR_CONTROL_EVENTS; event++) {
		add_bias(p, summary, "entry", ERRATUM_ENTRY_COUNTS, event);
		add_bias(p, summary, "exception", ERRATUM_EXCEPTION_COUNTS, event);
		add_bias(p, summary, "far_branch", ERRATUM_FAR_COUNTS, event);
	}
	add_bias(p, summary, "skid", ERRATUM_SKID, CONTROL_BRANCHES);
	summary->bias_source = xstrdup(!has_counts ? "errata" : has_skid ? "measured" : "mixed");
	summary->bias_reason = *p->why_unmeasured ? xstrdup(p->why_unmeasured) : NULL;
}

#define NOTICE(...) run_result_add_notice(run, xasprintf(__VA_ARGS__))

void preflight_finish(struct preflight *p, struct run_result *run)
{
	char *untested = p->obstacle ? NULL : host_describe_untested(&p->host);
	const struct kernel_watch *kernel = &p->evidence->kernel;
	unsigned long rate = perf_sample_rate();

	if (!p->obstacle && *p->measured.disagreement)
		NOTICE("On this CPU %s. The bounds follow what was measured. Please send the saved result to the suite's maintainers.",
		       p->measured.disagreement);
	if (!p->obstacle && !p->host.kvm.open_error && p->host.kernel < OLDEST_TRIED_KVM)
		NOTICE("This KVM is older than Linux 6.1's, the oldest that the suite knows, so a failure may be a bug that was fixed long ago.%s",
		       p->host.kernel < SOFTWARE_COUNTS_SINCE ?
			       " Before 5.17, KVM did not count the instructions that it intercepts." :
			       "");
	if (untested)
		run_result_add_notice(run, untested);
	if (*kernel->earlier)
		NOTICE("KVM or perf had already warned before this run, and most warnings come only once between reboots: %s",
		       kernel->earlier);
	if (*kernel->elsewhere)
		NOTICE("During the run the kernel reported a fault outside KVM and perf: %s",
		       kernel->elsewhere);
	/* Any guest that takes samples can lower the rate, and only root can put it back. */
	if (rate && rate < p->sample_rate && !perf_set_sample_rate(p->sample_rate))
		NOTICE("The kernel found the run's PMIs slow to handle, and lowered perf's highest sample rate to %lu. To put it back, run as root: sysctl kernel.perf_event_max_sample_rate=%lu",
		       rate, p->sample_rate);
	run_evidence_free(p->evidence);
}
