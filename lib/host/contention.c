// SPDX-License-Identifier: GPL-2.0-only
#include "host/contention.h"

#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

#include "vpmu/perf.h"
#include "vpmu/util.h"

#define WATCHDOG_REMEDY "'sysctl kernel.nmi_watchdog=0' frees it"

void demand_add_event(struct demand *demand, uint64_t code)
{
	demand->codes[demand->count++] = code;
	demand->beside_watchdog++;
}

void demand_add_fixed(struct demand *demand, struct counter c)
{
	enum event_id event = fixed_counter_event(c);

	if (event == EVENT_CYCLES)
		demand_add_event(demand, arch_events[event].intel);
	else /* perf's name for the fixed counter itself */
		demand->codes[demand->count++] = (uint64_t)(c.index + 1) << EVENTSEL_UMASK_SHIFT;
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

static bool watchdog_is_in_the_way(const struct host *host, const struct demand *demand)
{
	/* On Intel it takes the fixed counter for cycles, and on AMD a GP counter. */
	unsigned int left = host->hardware.nr_gp - !pmu_is_intel(&host->hardware);

	return host->nmi_watchdog == SETTING_ON && demand->beside_watchdog > left;
}

char *host_find_contention(const struct host *host, const struct demand *demand)
{
	int scheduled = count_scheduled(demand), free_counters;

	if (scheduled == (int)demand->count)
		return NULL;
	if (watchdog_is_in_the_way(host, demand))
		return xstrdup(
			"the case needs every hardware counter, and the host's NMI watchdog holds one; " WATCHDOG_REMEDY);

	/* Some events cannot all be counted at once even on an idle PMU. */
	free_counters = host_free_counters(host);
	if (scheduled < 0 || free_counters < 0 || free_counters == (int)host->hardware.nr_gp)
		return NULL;
	return xasprintf(
		"only %d of the host's %u GP counters are free, too few for the case; look for pinned perf events on the host",
		free_counters, host->hardware.nr_gp);
}
