// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds whether the host's own perf events leave too few hardware counters for a guest, by opening
 * pinned events as KVM does, and whether perf would throttle the guest's overflows.
 */
#include "host/contention.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "host/probe.h"
#include "util/names.h"
#include "vpmu/cpus.h"
#include "vpmu/perf.h"

#define THIS_CPU    (-1)
#define USERS_WIDTH 120 /* bytes; a longer list of processes is cut short */
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

void demand_add_event(struct counter_demand *demand, uint64_t code)
{
	demand->codes[demand->count++] = code;
	demand->nr_competing_with_watchdog++;
}

/* Of the fixed counters, the NMI watchdog takes only the one for cycles. */
void demand_add_fixed(struct counter_demand *demand, struct counter c)
{
	demand->codes[demand->count++] = perf_fixed_code(c);
	demand->nr_competing_with_watchdog += fixed_counter_event(c) == EVENT_CYCLES;
}

struct probe {
	const struct counter_demand *demand;
	int cpu, nr_scheduled;
};

static void *run_probe(void *arg)
{
	struct probe *probe = arg;
	unsigned int opened = 0;
	int fds[MAX_DEMANDED_COUNTERS];
	uint64_t count;

	if (probe->cpu != THIS_CPU)
		run_on_cpu(probe->cpu);
	while (opened < probe->demand->count &&
	       (fds[opened] = perf_open_pinned(probe->demand->codes[opened])) >= 0)
		opened++;
	for (unsigned int i = 0; i < opened; i++)
		probe->nr_scheduled += perf_read(fds[i], &count);
	for (unsigned int i = 0; i < opened; i++)
		close(fds[i]);
	if (opened < probe->demand->count)
		probe->nr_scheduled = -1;
	return NULL;
}

/*
 * Returns how many of the events get a counter when all are open at once, or -1 if perf refuses.
 * It uses a new thread, since KVM's events for a failed case may still be attached to this one.
 */
static int count_scheduled(const struct counter_demand *demand, int cpu)
{
	struct probe probe = { .demand = demand, .cpu = cpu };
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_probe, &probe) || pthread_join(thread, NULL))
		return -1;
	return probe.nr_scheduled;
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

/* On Intel the NMI watchdog takes the fixed counter for cycles, and on AMD a GP counter. */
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

/* In the result, ->held counts the events that got no counter because the host holds it. */
static struct contention contention_on(const struct host *host, const struct counter_demand *demand,
				       int cpu, char *evidence)
{
	unsigned int all = host->hardware.nr_gp, watchdogs = gp_counters_of_watchdog(host);
	int scheduled = count_scheduled(demand, cpu), free_counters;

	if (scheduled == (int)demand->count)
		return (struct contention){ 0 };
	free_counters = scheduled < 0 ? -1 : free_counters_on(host, cpu);
	if (free_counters >= 0 && free_counters < (int)(all - watchdogs)) {
		format_text(
			evidence,
			"only %d of the host's %u GP counters are free, too few for the case; %slook for pinned perf events on the host",
			free_counters, all,
			watchdogs ? "the NMI watchdog holds one, and for the rest " : "");
		return (struct contention){ .held = demand->count - scheduled };
	}
	if (host->nmi_watchdog == SETTING_ON &&
	    demand->nr_competing_with_watchdog > all - watchdogs) {
		format_text(
			evidence,
			"the case needs every hardware counter, and the host's NMI watchdog holds one; 'sysctl kernel.nmi_watchdog=0' frees it");
		return (struct contention){ .held = 1, .is_unknown = scheduled < 0 };
	}
	/* Some events cannot all be counted at once even on an idle PMU. */
	return (struct contention){ .is_unknown = scheduled < 0 };
}

struct contention host_measure_contention(const struct host *host,
					  const struct counter_demand *demand, const int *cpus,
					  size_t nr_cpus, char evidence[TEXT_SIZE])
{
	struct contention worst =
		contention_on(host, demand, nr_cpus ? cpus[0] : THIS_CPU, evidence);

	for (size_t i = 1; i < nr_cpus; i++) {
		struct contention here = contention_on(host, demand, cpus[i], evidence);

		worst.held_differs_by_cpu |= here.held != worst.held;
		worst.held = MAX(worst.held, here.held);
	}
	return worst;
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
		char target[64] = "";

		if (readlink(files.gl_pathv[i], target, sizeof(target) - 1) < 0 ||
		    strcmp(target, "anon_inode:[perf_event]") != 0)
			continue;
		name_set_add(&users,
			     TEXT("%s (pid %ld)",
				  FIRST_LINE(TEXT("/proc/%ld/comm", pid)) ?: "a process", pid));
	}
	names = users.count ? fold_names(users.names, users.count, USERS_WIDTH) : NULL;
	name_set_free(&users);
	globfree(&files);
	return names;
}

unsigned long perf_sample_rate(void)
{
	return read_number(SAMPLE_RATE);
}

bool perf_set_sample_rate(unsigned long rate)
{
	FILE *file = fopen(SAMPLE_RATE, "we");

	if (file)
		fprintf(file, "%lu\n", rate);
	return file && !fclose(file);
}

/* @overflows is the number in one timer tick, whose length is the coarse clock's resolution. */
bool perf_throttles(unsigned long overflows)
{
	unsigned long per_second = perf_sample_rate();
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return per_second && overflows * 1000000000ul >= per_second * tick.tv_nsec;
}
