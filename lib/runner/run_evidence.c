// SPDX-License-Identifier: GPL-2.0-only
#include "runner/run_evidence.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host/limits.h"

struct run_evidence *run_evidence_new(void)
{
	struct run_evidence *evidence = mmap(NULL, sizeof(*evidence), PROT_READ | PROT_WRITE,
					     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (evidence == MAP_FAILED)
		give_up_for_lack("cannot map memory", errno);
	kernel_watch_begin(&evidence->kernel);
	return evidence;
}

void run_evidence_free(struct run_evidence *evidence)
{
	kernel_watch_end(&evidence->kernel);
	munmap(evidence, sizeof(*evidence));
}

void run_evidence_assume_control(struct run_evidence *evidence)
{
	/* So many failures that these rates count as certain. */
	const uint64_t many = 1000;

	evidence->in_control[SYMPTOM_OVERCOUNT] = (struct rate){ many, many * 1000000 };
	evidence->in_control[SYMPTOM_LATE_PMI] = (struct rate){ many, many * 16 };
	evidence->in_control[SYMPTOM_OUTLIER] = (struct rate){ many, many * 16 };
	evidence->control_is_assumed = true;
}

void rate_add(struct rate *sum, struct rate more)
{
	__atomic_fetch_add(&sum->opportunities, more.opportunities, __ATOMIC_RELAXED);
	__atomic_fetch_add(&sum->failures, more.failures, __ATOMIC_RELAXED);
}

/* No known issue for the earlier failure may hide the report. */
static void replace_outcome(struct case_result *result, enum status status)
{
	struct case_result old = *result;

	*result = (struct case_result){ .status = status,
					.crashed = old.crashed,
					.tries = old.tries,
					.seconds = old.seconds,
					.trace = xstrdup(old.trace) };
	case_move_discarded(result, &old);
	if (old.check || old.status == STATUS_ERROR)
		case_discard(result, &old, old.reason ?: "the kernel's report is graver");
	case_result_free(&old);
}

void take_kernel_report(struct run_evidence *evidence, struct case_result *result, const char *when)
{
	struct kernel_report report = kernel_watch_check(&evidence->kernel);
	bool has_failed = result->status == STATUS_FAIL || result->status == STATUS_TIMEOUT;

	if (report.kind == REPORT_UNREADABLE && !has_failed) {
		replace_outcome(result, STATUS_ERROR);
		result->reason = xasprintf(
			"the kernel warned %s, and only its log can tell whether KVM or perf did",
			when);
		result->advice = xstrdup("read dmesg as root");
	}
	if (!report.lines)
		return;
	/* The access that faulted in the host is then the one that the case has complained of. */
	if (report.kind == REPORT_FROM_KVM || !has_failed) {
		replace_outcome(result, STATUS_FAIL);
		result->check = xstrdup("kernel.report");
		result->expected = xasprintf("no warning or oops from KVM or perf %s", when);
		result->observed = xstrdup(report.headline);
		case_set_blame(result, BLAME_KVM, xstrdup("the kernel's own log says so"), NULL);
	}
	free(result->kernel_log);
	result->kernel_log = report.lines;
}
