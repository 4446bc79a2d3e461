// SPDX-License-Identifier: GPL-2.0-only
#include "host/contention.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/sysfs.h"
#include "util/names.h"
#include "vpmu/cpus.h"
#include "vpmu/perf.h"
#include "vpmu/util.h"

#define THIS_CPU	(-1)
#define USERS_WIDTH	120
#define WATCHDOG_REMEDY "'sysctl kernel.nmi_watchdog=0' frees it"

void demand_add_event(struct counter_demand *counter_demand, uint64_t code)
{
	counter_demand->codes[counter_demand->count++] = code;
	counter_demand->beside_watchdog++;
}

void demand_add_fixed(struct counter_demand *counter_demand, struct counter c)
{
	if (fixed_counter_event(c) == EVENT_CYCLES)
		demand_add_event(counter_demand, perf_fixed_code(c));
	else
		counter_demand->codes[counter_demand->count++] = perf_fixed_code(c);
}

/* How many of the events get a counter when all are open at once; -1 if perf refuses. */
static int probe(const struct counter_demand *counter_demand)
{
	unsigned int opened = 0;
	int fds[MAX_DEMANDED_COUNTERS];
	int scheduled = 0;
	uint64_t count;

	while (opened < counter_demand->count &&
	       (fds[opened] = perf_open_pinned(counter_demand->codes[opened])) >= 0)
		opened++;
	for (unsigned int i = 0; i < opened; i++)
		scheduled += perf_read(fds[i], &count);
	for (unsigned int i = 0; i < opened; i++)
		close(fds[i]);
	return opened == counter_demand->count ? scheduled : -1;
}

struct probe_request {
	const struct counter_demand *counter_demand;
	int cpu;
};

static void *probe_thread(void *arg)
{
	const struct probe_request *request = arg;

	if (request->cpu != THIS_CPU)
		run_on_cpu(request->cpu);
	return (void *)(intptr_t)probe(request->counter_demand);
}

/* On a new thread: a failed case's vCPU may still hold counters whenever this one runs. */
static int count_scheduled(const struct counter_demand *counter_demand, int cpu)
{
	struct probe_request request = { counter_demand, cpu };
	pthread_t thread;
	void *scheduled;

	if (pthread_create(&thread, NULL, probe_thread, &request) ||
	    pthread_join(thread, &scheduled))
		return -1;
	return (int)(intptr_t)scheduled;
}

static int free_counters_on(const struct host *host, int cpu)
{
	struct counter_demand all = { 0 };

	for_each_counter(c, pmu_gp_mask(&host->hardware))
		demand_add_event(&all, pmu_event_code(&host->hardware, EVENT_BRANCHES));
	return count_scheduled(&all, cpu);
}

int host_free_counters(const struct host *host)
{
	return free_counters_on(host, THIS_CPU);
}

bool host_holds_every_counter(const struct host *host)
{
	struct cpu_list cpus = cpus_allowed();
	struct counter_demand one_of_each = { 0 };
	bool holds_all = true;

	demand_add_event(&one_of_each, pmu_event_code(&host->hardware, EVENT_BRANCHES));
	for_each_counter(c, pmu_fixed_mask(&host->kvm.pmu))
		demand_add_fixed(&one_of_each, c);
	for (size_t i = 0; i < cpus.count && holds_all; i++)
		holds_all = !count_scheduled(&one_of_each, cpus.cpus[i]);
	free(cpus.cpus);
	return holds_all;
}

/* On Intel it takes the fixed counter for cycles, and on AMD a GP counter. */
static unsigned int gp_counters_of_watchdog(const struct host *host)
{
	return host->nmi_watchdog == SETTING_ON && !pmu_is_intel(&host->hardware);
}

unsigned int host_likely_free_counters(const struct host *host)
{
	int free_counters = host_free_counters(host);

	return free_counters >= 0 ? (unsigned int)free_counters :
				    host->hardware.nr_gp - gp_counters_of_watchdog(host);
}

static struct contention contention_on(const struct host *host,
				       const struct counter_demand *counter_demand, int cpu,
				       char *evidence)
{
	unsigned int all = host->hardware.nr_gp, watchdogs = gp_counters_of_watchdog(host);
	int scheduled = count_scheduled(counter_demand, cpu), free_counters;

	if (scheduled == (int)counter_demand->count)
		return (struct contention){ 0 };
	free_counters = scheduled < 0 ? -1 : free_counters_on(host, cpu);
	if (free_counters >= 0 && free_counters < (int)(all - watchdogs)) {
		format_text(
			evidence,
			"only %d of the host's %u GP counters are free, too few for the case; %slook for pinned perf events on the host",
			free_counters, all,
			watchdogs ? "the NMI watchdog holds one, and for the rest " : "");
		return (struct contention){ .held = counter_demand->count - scheduled };
	}
	if (host->nmi_watchdog == SETTING_ON && counter_demand->beside_watchdog > all - watchdogs) {
		format_text(
			evidence,
			"the case needs every hardware counter, and the host's NMI watchdog holds one; " WATCHDOG_REMEDY);
		return (struct contention){ .held = 1, .is_unknown = scheduled < 0 };
	}
	/* Some events cannot all be counted at once even on an idle PMU. */
	return (struct contention){ .is_unknown = scheduled < 0 };
}

struct contention host_measure_contention(const struct host *host,
					  const struct counter_demand *counter_demand,
					  const int *cpus, size_t nr_cpus, char evidence[TEXT_SIZE])
{
	struct contention worst =
		contention_on(host, counter_demand, nr_cpus ? cpus[0] : THIS_CPU, evidence);

	for (size_t i = 1; i < nr_cpus; i++) {
		struct contention here = contention_on(host, counter_demand, cpus[i], evidence);

		worst.differs_by_cpu |= here.held != worst.held;
		worst.held = MAX(worst.held, here.held);
	}
	return worst;
}

char *host_find_contention(const struct host *host, const struct counter_demand *counter_demand)
{
	char evidence[TEXT_SIZE];

	if (!host_measure_contention(host, counter_demand, NULL, 0, evidence).held)
		return NULL;
	return xstrdup(evidence);
}

unsigned long host_count_nmis(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	unsigned long total = 0, count;
	char word[16];

	if (!file)
		return 0;
	while (fscanf(file, "%15s", word) == 1 && strcmp(word, "NMI:") != 0)
		;
	while (fscanf(file, "%lu", &count) == 1)
		total += count;
	fclose(file);
	return total;
}

char *host_perf_users(void)
{
	struct name_set users = { 0 };
	glob_t files = { 0 };
	char *names;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		long pid = strtol(files.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		char target[64] = "", *command;

		if (readlink(files.gl_pathv[i], target, sizeof(target) - 1) < 0 ||
		    strcmp(target, "anon_inode:[perf_event]") != 0)
			continue;
		command = read_first_line(TEXT("/proc/%ld/comm", pid));
		name_set_take(&users, xasprintf("%s (pid %ld)", command ?: "a process", pid));
		free(command);
	}
	names = users.count ? fold_names(users.names, users.count, USERS_WIDTH) : NULL;
	name_set_free(&users);
	globfree(&files);
	return names;
}
