// SPDX-License-Identifier: GPL-2.0-only
#include "runner/worker.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "case/script.h"
#include "results/pack.h"
#include "runner/new_thread.h"
#include "util/exit_status.h"
#include "vm/pool.h"

#define KEPT_HEAP (4 << 20)

struct worker {
	struct mailbox *mailbox;
	const struct planned_case *next, *end;
	const struct host *host;
	const struct case_options *options;
};

static void stay_on(int cpu)
{
	if (!run_on_cpu(cpu)) {
		fprintf(stderr, "cannot run on CPU %d: %s", cpu,
			errno == EINVAL ? "it is offline, or not allowed" : strerror(errno));
		_exit(EXIT_SUITE_ERROR);
	}
	prefer_memory_near(cpu);
}

static void post(struct mailbox *mailbox, struct case_result result)
{
	char *end = case_result_pack(&result, mailbox->results + atomic_load(&mailbox->filled));

	atomic_store(&mailbox->vms_made, pool_vms_made());
	atomic_store(&mailbox->filled, end - mailbox->results);
	case_result_free(&result);
}

static bool has_more(const struct worker *worker)
{
	const struct mailbox *mailbox = worker->mailbox;

	return worker->next < worker->end &&
	       atomic_load(&mailbox->filled) <= sizeof(mailbox->results) - LARGEST_RESULT;
}

static void *run_until_test_ends_or_fails(void *arg)
{
	struct worker *worker = arg;
	const struct test *test = worker->next->test;

	do {
		const struct planned_case *c = worker->next++;
		struct case_result result =
			run_case(worker->host, c, worker->options, &worker->mailbox->pulse);

		/* The runner would stop us a moment later, with the kernel's trace buffer moved on.
		 */
		if (fails_fast(c, &result, worker->options))
			worker->end = worker->next;
		post(worker->mailbox, result);
	} while (has_more(worker) && worker->next->test == test && !pool_is_tainted());
	return NULL;
}

void work(struct mailbox *mailbox, const struct planned_case *cases, size_t count,
	  const struct host *host, const struct case_options *options)
{
	struct worker worker = { mailbox, cases, cases + count, host, options };
	void *stack = NULL;

	/* One thread runs at a time, and a heap for each would only cost system calls. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
	try_set_exit_message(&mailbox->exit_message);
	if (options->tracing != TRACE_NOTHING)
		trace_into(&mailbox->trace);
	if (options->use_script)
		script_record();
	if (cases->cpu != ANY_CPU)
		stay_on(cases->cpu);
	do
		run_on_new_thread(&stack, run_until_test_ends_or_fails, &worker);
	while (has_more(&worker) && pool_change_thread(planned_case_uses_filters(worker.next)) &&
	       !options->use_script);

	/* The kernel takes a while to destroy a VM. This lets the next case start meanwhile. */
	atomic_store(&mailbox->handed_over, true);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	_exit(EXIT_PASSED);
}
