// SPDX-License-Identifier: GPL-2.0-only
#include "runner/runner.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/job.h"
#include "util/array.h"

#define REAP_SECONDS	    5
#define REPEATS_PER_FAILURE 10

struct runner {
	const struct host *host;
	const struct runner_options *options;
	case_done_fn *case_done;
	void *context;

	struct job *jobs;
	size_t nr_jobs;
	size_t first_unreported; /* job */
	size_t nr_reported;	 /* cases of that job */
	struct job *running[MAX_JOBS];
	size_t nr_running;

	int signal_fd;
	bool stopping;
	struct runner_totals totals;
};

static char *text_or_null(const char *text)
{
	return text && *text ? xstrdup(text) : NULL;
}

static void name_result(struct case_result *result, const struct planned_case *c)
{
	result->name = planned_case_name(c);
	result->proves = xstrdup(c->test->proves);
	result->event = text_or_null(c->args.event);
	result->counter = c->args.event ? text_or_null(c->counter.name) : NULL;
}

struct case_result case_result_for(const struct planned_case *c, enum status status)
{
	struct case_result result = { .status = status };

	name_result(&result, c);
	return result;
}

/* Enough for an intermittent failure to come again, even if its rate was overestimated. */
static unsigned int repeats_to_show(const struct case_result *result)
{
	return REPEATS_PER_FAILURE * result->runs / (result->runs - result->passes);
}

static char *rerun_arguments(const struct planned_case *c, const struct case_result *result,
			     const struct case_options *options)
{
	return xasprintf("%s%s%s%s%s", c->cpu == ANY_CPU ? "" : TEXT("--cpus %d ", c->cpu),
			 options->seed == DEFAULT_SEED ? "" : TEXT("--seed %lu ", options->seed),
			 options->thorough ? "--thorough " : "",
			 result->noise ? TEXT("--repeat %u ", repeats_to_show(result)) : "",
			 c->name);
}

static void report_case(struct runner *r, const struct planned_case *c, struct case_result *result)
{
	const char *similar_fixes = c->test->similar_fixes;

	name_result(result, c);
	if (result->status != STATUS_PASS && result->status != STATUS_SKIP)
		result->rerun = rerun_arguments(c, result, &r->options->cases);
	if (result->status == STATUS_FAIL && similar_fixes)
		result->similar_fixes =
			xasprintf("%.*s", (int)strlen(similar_fixes) - 1, similar_fixes);
	if (!r->case_done(c, result, r->context))
		r->stopping = true;
}

static bool is_done(const struct job *job)
{
	return !job->pid && job->nr_finished == job->count;
}

/* The last case waits until its VMs are gone, since the kernel may report a fault even then. */
static size_t nr_reportable(const struct runner *r, const struct job *job, bool all)
{
	bool holds_last = job == r->jobs + r->nr_jobs - 1 && job->nr_finished == job->count;

	return job->nr_finished - (holds_last && !all);
}

/* With @all, passes over the cases that have no verdict instead of waiting for them. */
static void report_finished(struct runner *r, bool all)
{
	for (; r->first_unreported < r->nr_jobs; r->first_unreported++, r->nr_reported = 0) {
		struct job *job = &r->jobs[r->first_unreported];

		for (; r->nr_reported < nr_reportable(r, job, all); r->nr_reported++)
			report_case(r, &job->cases[r->nr_reported], &job->results[r->nr_reported]);
		if (!all && (job->pid || r->nr_reported < job->count))
			return;
		r->totals.vms_made += job->vms_made;
		free(job->results);
	}
}

static bool has_work_left(const struct runner *r)
{
	return !r->stopping && r->first_unreported < r->nr_jobs &&
	       !(r->first_unreported == r->nr_jobs - 1 && is_done(&r->jobs[r->nr_jobs - 1]));
}

static void check_kernel_after_last_case(struct runner *r)
{
	struct job *last = r->nr_jobs ? &r->jobs[r->nr_jobs - 1] : NULL;

	if (last && is_done(last))
		take_kernel_report(r->options->cases.evidence, &last->results[last->count - 1],
				   "while the run's last VMs are destroyed");
}

static void make_jobs(struct runner *r, const struct plan *plan)
{
	for (size_t first = 0, count; first < plan->count; first += count) {
		count = plan_test_length(plan, first);
		/* With no second job to share the tests with, one process keeps its VMs for all. */
		while (r->options->jobs == 1 && first + count < plan->count &&
		       plan->cases[first + count].cpu == plan->cases[first].cpu)
			count++;
		r->jobs = grow_array(r->jobs, r->nr_jobs, sizeof(*r->jobs));
		r->jobs[r->nr_jobs++] =
			(struct job){ .cases = plan->cases + first, .count = count };
	}
}

static bool cpu_is_taken(const struct runner *r, int cpu)
{
	for (size_t i = 0; cpu != ANY_CPU && i < r->nr_running; i++)
		if (r->running[i]->cases->cpu == cpu)
			return true;
	return false;
}

static bool runs_alone(const struct job *job)
{
	return planned_case_needs(job->cases) & NEEDS_TO_RUN_ALONE;
}

static void start_jobs(struct runner *r)
{
	for (size_t i = r->first_unreported; i < r->nr_jobs && r->nr_running < r->options->jobs;
	     i++) {
		struct job *job = &r->jobs[i];

		if (job->pid || job->nr_finished == job->count || cpu_is_taken(r, job->cases->cpu))
			continue;
		if (r->nr_running && (runs_alone(job) || runs_alone(r->running[0])))
			return;
		job_start(job, r->host, &r->options->cases);
		if (job->pid)
			r->running[r->nr_running++] = job;
	}
}

static void take_signal(struct runner *r)
{
	struct signalfd_siginfo info;

	if (read(r->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		r->totals.signal = (int)info.ssi_signo;
		r->stopping = true;
	}
}

static void watch_jobs(struct runner *r)
{
	struct pollfd fds[MAX_JOBS + 1];
	size_t count = r->nr_running;

	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ .fd = r->running[i]->output_fd, .events = POLLIN };
	fds[count] = (struct pollfd){ .fd = r->signal_fd, .events = POLLIN };
	poll(fds, count + 1, count ? (int)(JOB_CHECK_SECONDS * 1000) : 0);
	if (fds[count].revents)
		take_signal(r);

	r->nr_running = 0;
	for (size_t i = 0; i < count; i++) {
		struct job *job = r->running[i];

		if (fds[i].revents)
			job_read(job);
		if (job->pid)
			job_check(job, r->options->cases.timeout);
		if (job->pid)
			r->running[r->nr_running++] = job;
	}
}

static bool is_running(const struct runner *r, pid_t pid)
{
	for (size_t i = 0; i < r->nr_running; i++)
		if (r->running[i]->pid == pid)
			return true;
	return false;
}

/* Returns whether any child is left. A job that is still watched collects its own status. */
static bool reap_finished(const struct runner *r)
{
	for (;;) {
		siginfo_t info = { 0 };

		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
			return false;
		if (!info.si_pid || is_running(r, info.si_pid))
			return true;
		waitpid(info.si_pid, NULL, 0);
	}
}

static void end_processes(struct runner *r)
{
	double deadline = monotonic_seconds() + REAP_SECONDS;

	while (r->nr_running)
		job_kill(r->running[--r->nr_running]);
	while (reap_finished(r) && monotonic_seconds() < deadline)
		usleep(1000);
}

/* Workers inherit the blocked signals, and so leave them to this process. */
static int catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	sigset_t set;

	/* An ignored SIGCHLD is inherited, and would lose a crashed worker's status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct sigaction action;

		/* nohup ignores SIGHUP, and a blocked signal is delivered even so. */
		sigaction(signals[i], NULL, &action);
		if (signals[i] != SIGHUP || action.sa_handler != SIG_IGN)
			sigaddset(&set, signals[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static unsigned long peak_memory_kib(unsigned int jobs)
{
	struct rusage self, children;

	getrusage(RUSAGE_SELF, &self);
	getrusage(RUSAGE_CHILDREN, &children);
	return self.ru_maxrss + jobs * children.ru_maxrss;
}

struct runner_totals run_plan(const struct plan *plan, const struct host *host,
			      const struct runner_options *options, case_done_fn *case_done,
			      void *context)
{
	struct runner_options own = *options;
	struct runner r = { .host = host,
			    .options = &own,
			    .case_done = case_done,
			    .context = context,
			    .signal_fd = catch_signals() };

	own.cases.evidence = options->cases.evidence ?: run_evidence_new();
	make_jobs(&r, plan);
	while (has_work_left(&r)) {
		start_jobs(&r);
		watch_jobs(&r);
		report_finished(&r, false);
		reap_finished(&r);
	}
	end_processes(&r);
	check_kernel_after_last_case(&r);
	report_finished(&r, true);

	if (!options->cases.evidence)
		run_evidence_free(own.cases.evidence);
	close(r.signal_fd);
	free(r.jobs);
	r.totals.peak_memory_kib = peak_memory_kib(options->jobs);
	return r.totals;
}
