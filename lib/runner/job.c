// SPDX-License-Identifier: GPL-2.0-only
#include "runner/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/limits.h"
#include "results/pack.h"
#include "runner/worker.h"
#include "util/exit_status.h"

/* A test that keeps hanging would otherwise cost the time limit for each of its cases. */
#define MAX_CASES_LOST 3

/* On the cases that are left of @test. */
static void give_up(struct job *job, const struct test *test, const char *reason)
{
	while (job->nr_finished < job->count && job->cases[job->nr_finished].test == test)
		job->results[job->nr_finished++] = (struct case_result){
			.status = STATUS_ERROR, .crashed = true, .reason = xstrdup(reason)
		};
}

static struct case_result result_from_exit_message(const struct mailbox *mailbox,
						   enum status status, const char *reason)
{
	const struct exit_message *words = &mailbox->exit_message;
	struct case_result result = { .status = status, .tries = 1 };

	if (words->has_failure) {
		result.status = STATUS_FAIL;
		result_set_failure(&result, &words->failure);
		result.note = xasprintf("cut short while narrowing this down: %s", reason);
	} else {
		result.reason = xstrdup(reason);
		result.source = source_text(words->source);
		result.check = status == STATUS_TIMEOUT ? xstrdup("case.finishes") : NULL;
		if (*mailbox->trace.text)
			result.trace = xasprintf("%.*s", TRACE_SIZE - 1, mailbox->trace.text);
	}
	if (atomic_load(&mailbox->pulse.runs)) {
		/* A process that died says nothing about KVM, so it makes no case flaky. */
		result.runs = atomic_load(&mailbox->pulse.runs) + (result.status != STATUS_ERROR);
		result.passes = atomic_load(&mailbox->pulse.passes);
	}
	/* It may have been a hang or a crash, which the failure's known issue must not hide. */
	result.crashed = true;
	return result;
}

static void lose_case(struct job *job, enum status status, const char *reason)
{
	const struct test *test;

	if (job->nr_finished == job->count)
		return;
	test = job->cases[job->nr_finished].test;
	job->results[job->nr_finished] = result_from_exit_message(job->mailbox, status, reason);
	/* An oops kills the process that met it. */
	take_kernel_report(job->evidence, &job->results[job->nr_finished++], "while the case runs");
	job->cases_lost = test == job->losing_test ? job->cases_lost + 1 : 1;
	job->losing_test = test;
	if (job->cases_lost == MAX_CASES_LOST)
		give_up(job, test,
			TEXT("not run: %d cases of this test crashed or hung", MAX_CASES_LOST));
}

static void become_worker(pid_t parent, int output_fd)
{
	/* Only the parent answers to the terminal, and the worker never outlives it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_SUITE_ERROR);
	dup2(output_fd, STDOUT_FILENO);
	dup2(output_fd, STDERR_FILENO);
	close(output_fd);
}

static void give_up_for(struct job *job, const char *what)
{
	char cause[TEXT_SIZE];

	describe_limit(cause, errno);
	give_up(job, job->cases[job->nr_finished].test, TEXT("cannot %s: %s", what, cause));
}

static void start_process(struct job *job, const struct host *host,
			  const struct case_options *options)
{
	pid_t parent = getpid(), pid;
	int pipe_fds[2];

	if (pipe2(pipe_fds, O_CLOEXEC)) {
		give_up_for(job, "make a pipe");
		return;
	}
	pid = fork();
	if (!pid) {
		close(pipe_fds[0]);
		become_worker(parent, pipe_fds[1]);
		work(job->mailbox, job->cases + job->nr_finished, job->count - job->nr_finished,
		     host, options);
	}
	if (pid < 0) {
		give_up_for(job, "start a process");
		close(pipe_fds[0]);
	} else {
		job->pid = pid;
		job->output_fd = pipe_fds[0];
	}
	close(pipe_fds[1]);
}

void job_start(struct job *job, const struct host *host, const struct case_options *options)
{
	if (!job->results)
		job->results = xcalloc(job->count, sizeof(*job->results));
	job->mailbox = mmap(NULL, sizeof(*job->mailbox), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (job->mailbox == MAP_FAILED) {
		give_up_for(job, "map memory");
		return;
	}
	job->evidence = options->evidence;
	job->mailbox_read = job->last_heartbeat = 0;
	job->output[0] = '\0';
	job->seconds_silent = 0;
	job->last_look = monotonic_seconds();
	start_process(job, host, options);
	if (!job->pid)
		munmap(job->mailbox, sizeof(*job->mailbox));
}

/* Returns whether there were any. */
static bool collect_verdicts(struct job *job)
{
	const char *results = job->mailbox->results, *next = results + job->mailbox_read;
	size_t filled = atomic_load(&job->mailbox->filled), before = job->nr_finished;

	while (next < results + filled)
		next = case_result_unpack(&job->results[job->nr_finished++], next);
	job->mailbox_read = filled;
	return job->nr_finished != before;
}

/* The runner reaps the process, whenever it gets as far as exiting. */
static void let_go(struct job *job)
{
	job->vms_made += atomic_load(&job->mailbox->vms_made);
	munmap(job->mailbox, sizeof(*job->mailbox));
	close(job->output_fd);
	job->pid = 0;
}

static void explain_death(struct job *job)
{
	const char *separator = *job->output ? ": " : "";
	int status = 0;

	waitpid(job->pid, &status, 0);
	if (WIFSIGNALED(status))
		lose_case(job, STATUS_ERROR,
			  TEXT("the test's process was killed by SIG%s%s%s",
			       sigabbrev_np(WTERMSIG(status)) ?: "RT", separator, job->output));
	else
		lose_case(job, STATUS_ERROR,
			  TEXT("the test's process exited with status %d%s%s", WEXITSTATUS(status),
			       separator, job->output));
}

void job_read(struct job *job)
{
	size_t used = strlen(job->output);
	char text[1024];
	ssize_t size = read(job->output_fd, text, sizeof(text));

	if (size > 0) {
		snprintf(job->output + used, sizeof(job->output) - used, "%.*s", (int)size, text);
		return;
	}
	collect_verdicts(job);
	if (!atomic_load(&job->mailbox->handed_over))
		explain_death(job);
	let_go(job);
}

/* Its verdicts are final once it is dead, but one stuck in the kernel is not waited for. */
static void kill_process(const struct job *job)
{
	kill(job->pid, SIGKILL);
	for (int i = 0; i < 100 && !waitpid(job->pid, NULL, WNOHANG); i++)
		usleep(10000);
}

void job_kill(struct job *job)
{
	kill_process(job);
	collect_verdicts(job);
	let_go(job);
}

void job_check(struct job *job, double timeout)
{
	unsigned int heartbeat = atomic_load(&job->mailbox->pulse.tries);
	double now = monotonic_seconds(), elapsed = now - job->last_look;

	job->last_look = now;
	if (collect_verdicts(job) || heartbeat != job->last_heartbeat) {
		job->last_heartbeat = heartbeat;
		job->seconds_silent = 0;
		return;
	}
	/* After a longer gap the whole run was stopped or frozen, and the case with it. */
	job->seconds_silent += MIN(elapsed, 1.25 * JOB_CHECK_SECONDS);
	if (job->seconds_silent <= timeout)
		return;
	kill_process(job);
	if (!collect_verdicts(job))
		lose_case(job, STATUS_TIMEOUT,
			  TEXT("no verdict after %g seconds: the guest or KVM hung", timeout));
	let_go(job);
}
