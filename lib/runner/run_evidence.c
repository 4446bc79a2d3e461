// SPDX-License-Identifier: GPL-2.0-only
/* Sets up the state that a run's processes share, and fails a case if the kernel has warned. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host/probe.h"
#include "runner/runner.h"

void *shared_alloc(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit_for_lack_of_resource("cannot map memory", errno);
	return memory;
}

struct run_evidence *run_evidence_new(void)
{
	struct run_evidence *evidence = shared_alloc(sizeof(*evidence));

	kernel_watch_begin(&evidence->kernel);
	return evidence;
}

void run_evidence_free(struct run_evidence *evidence)
{
	kernel_watch_end(&evidence->kernel);
	munmap(evidence, sizeof(*evidence));
}

/* The case's own failure moves to ->discarded, so that no known bug can excuse the result. */
static void replace_outcome(struct case_result *result, enum status status)
{
	struct case_result old = *result;

	*result = (struct case_result){ .name = xstrdup(old.name),
					.status = status,
					.crashed = old.crashed,
					.tries = old.tries,
					.seconds = old.seconds,
					.trace = xstrdup(old.trace) };
	case_move_discarded(result, &old);
	if (old.check || old.status == STATUS_ERROR)
		case_discard(result, &old, old.reason ?: "the kernel's warning is more serious");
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
	/* An "unchecked MSR access error" only repeats what a case that has failed already says. */
	if (report.kind == REPORT_FROM_KVM || !has_failed) {
		replace_outcome(result, STATUS_FAIL);
		result->check = xstrdup("kernel.report");
		result->expected = xasprintf("no warning or oops from KVM or perf %s", when);
		result->observed = xstrdup(report.headline);
		case_set_blame(result, BLAME_KVM,
			       xstrdup("the kernel logged a warning or an oops in KVM or perf"),
			       NULL);
	}
	free(result->kernel_log);
	result->kernel_log = report.lines;
}
