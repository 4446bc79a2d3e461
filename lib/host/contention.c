// SPDX-License-Identifier: GPL-2.0-only
#include "host/contention.h"

#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/sysfs.h"
#include "util/names.h"
#include "vpmu/perf.h"
#include "vpmu/util.h"

#define USERS_WIDTH	120
#define WATCHDOG_REMEDY "'sysctl kernel.nmi_watchdog=0' frees it"

void demand_add_event(struct demand *demand, uint64_t code)
{
	demand->codes[demand->count++] = code;
	demand->beside_watchdog++;
}

void demand_add_fixed(struct demand *demand, struct counter c)
{
	if (fixed_counter_event(c) == EVENT_CYCLES)
		demand_add_event(demand, perf_fixed_code(c));
	else
		demand->codes[demand->count++] = perf_fixed_code(c);
}

/* How many of the events get a counter when all are open at once; -1 if perf refuses. */
static int probe(const struct demand *demand)
{
	unsigned int opened = 0;
	int fds[MAX_DEMAND];
	int scheduled = 0;
	uint64_t count;

	while (opened < demand->count &&
	       (fds[opened] = perf_open_pinned(demand->codes[opened])) >= 0)
		opened++;
	for (unsigned int i = 0; i < opened; i++)
		scheduled += perf_read(fds[i], &count);
	for (unsigned int i = 0; i < opened; i++)
		close(fds[i]);
	return opened == demand->count ? scheduled : -1;
}

static void *probe_thread(void *demand)
{
	return (void *)(intptr_t)probe(demand);
}

/* On a new thread: a failed case's vCPU may still hold counters whenever this one runs. */
static int count_scheduled(const struct demand *demand)
{
	pthread_t thread;
	void *scheduled;

	if (pthread_create(&thread, NULL, probe_thread, (void *)demand) ||
	    pthread_join(thread, &scheduled))
		return -1;
	return (int)(intptr_t)scheduled;
}

int host_free_counters(const struct host *host)
{
	struct demand all = { 0 };

	for_each_counter(c, pmu_gp_mask(&host->hardware))
		demand_add_event(&all, pmu_event_code(&host->hardware, EVENT_BRANCHES));
	return count_scheduled(&all);
}

/* On Intel it takes the fixed counter for cycles, and on AMD a GP counter. */
static unsigned int gp_counters_of_watchdog(const struct host *host)
{
	return host->nmi_watchdog == SETTING_ON && !pmu_is_intel(&host->hardware);
}

static bool watchdog_is_in_the_way(const struct host *host, const struct demand *demand)
{
	return host->nmi_watchdog == SETTING_ON &&
	       demand->beside_watchdog > host->hardware.nr_gp - gp_counters_of_watchdog(host);
}

char *host_find_contention(const struct host *host, const struct demand *demand)
{
	unsigned int all = host->hardware.nr_gp, watchdogs = gp_counters_of_watchdog(host);
	int scheduled = count_scheduled(demand), free_counters;

	if (scheduled == (int)demand->count)
		return NULL;
	free_counters = scheduled < 0 ? -1 : host_free_counters(host);
	if (free_counters >= 0 && free_counters < (int)(all - watchdogs))
		return xasprintf(
			"only %d of the host's %u GP counters are free, too few for the case; %slook for pinned perf events on the host",
			free_counters, all,
			watchdogs ? "the NMI watchdog holds one, and for the rest " : "");
	if (watchdog_is_in_the_way(host, demand))
		return xstrdup(
			"the case needs every hardware counter, and the host's NMI watchdog holds one; " WATCHDOG_REMEDY);
	/* Some events cannot all be counted at once even on an idle PMU. */
	return NULL;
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
