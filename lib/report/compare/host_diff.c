// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/host_diff.h"

#include <stdlib.h>
#include <string.h>

#include "report/describe.h"
#include "util/array.h"
#include "util/names.h"
#include "vpmu/registers.h"

#define ABSENT		 "none"
#define PARAMETERS_WIDTH 72

/* Takes over both values. */
static void add(struct host_diff *diff, const char *what, char *before, char *after)
{
	if (!strcmp(before, after)) {
		free(before);
		free(after);
		return;
	}
	diff->items = grow_array(diff->items, diff->count, sizeof(*diff->items));
	diff->items[diff->count++] = (struct host_difference){ xstrdup(what), before, after };
}

static void add_text(struct host_diff *diff, const char *what, const char *before,
		     const char *after)
{
	add(diff, what, xstrdup(before && *before ? before : ABSENT),
	    xstrdup(after && *after ? after : ABSENT));
}

static void add_number(struct host_diff *diff, const char *what, unsigned int before,
		       unsigned int after)
{
	add(diff, what, xasprintf("%u", before), xasprintf("%u", after));
}

static const struct host_setting *find_setting(const struct host_summary *host, const char *name)
{
	for (size_t i = 0; i < host->nr_settings; i++)
		if (!strcmp(host->settings[i].name, name))
			return &host->settings[i];
	return NULL;
}

bool is_module_parameter(const struct host_setting *setting)
{
	return !strncmp(setting->name, "kvm", strlen("kvm"));
}

/* Another kernel or vendor has dozens of other parameters, which would bury the changed ones. */
static char *parameters_only_in(const struct host_summary *host, const struct host_summary *other)
{
	char **names = xcalloc(host->nr_settings, sizeof(*names)), *folded;
	size_t count = 0;

	for (size_t i = 0; i < host->nr_settings; i++)
		if (is_module_parameter(&host->settings[i]) &&
		    !find_setting(other, host->settings[i].name))
			names[count++] = host->settings[i].name;
	folded = count ? fold_names(names, count, PARAMETERS_WIDTH) : xstrdup(ABSENT);
	free(names);
	return folded;
}

static void add_settings(struct host_diff *diff, const struct host_summary *before,
			 const struct host_summary *after)
{
	for (size_t i = 0; i < before->nr_settings; i++) {
		const struct host_setting *old = &before->settings[i];
		const struct host_setting *new = find_setting(after, old->name);

		if (new || !is_module_parameter(old))
			add_text(diff, old->name, old->value, new ? new->value : NULL);
	}
	for (size_t i = 0; i < after->nr_settings; i++) {
		const struct host_setting *new = &after->settings[i];

		if (!is_module_parameter(new) && !find_setting(before, new->name))
			add_text(diff, new->name, NULL, new->value);
	}
	add(diff, "unshared parameters", parameters_only_in(before, after),
	    parameters_only_in(after, before));
}

struct host_diff diff_hosts(const struct host_summary *before, const struct host_summary *after)
{
	struct host_diff diff = {};
	size_t count;

	add(&diff, "CPU", describe_cpu(before), describe_cpu(after));
	add_text(&diff, "microcode", before->microcode, after->microcode);
	add_number(&diff, "CPUs", before->cpus, after->cpus);
	add_number(&diff, "NUMA nodes", before->nodes, after->nodes);
	count = diff.count;
	add(&diff, "kernel", describe_kernel(before), describe_kernel(after));
	if (diff.count == count)
		add_text(&diff, "kernel build", before->kernel_build, after->kernel_build);
	add_settings(&diff, before, after);
	add(&diff, "host PMU", describe_pmu(&before->hardware), describe_pmu(&after->hardware));
	add(&diff, "guest PMU", describe_guest_pmu(before), describe_guest_pmu(after));
	add_text(&diff, "guest events", before->virtual.events, after->virtual.events);
	return diff;
}

static void add_if_less(struct host_diff *diff, const char *what, unsigned int before,
			unsigned int after)
{
	if (after < before)
		add_number(diff, what, before, after);
}

static void add_lost_events(struct host_diff *diff, const char *before, const char *after)
{
	char *words = xstrdup(before), *rest = words, *offered = xasprintf(" %s ", after ?: "");

	for (const char *event; (event = strsep(&rest, " "));) {
		char *word = xasprintf(" %s ", event), *what = xasprintf("event %s", event);

		if (*event && !strstr(offered, word))
			add_text(diff, what, "offered", "not offered");
		free(word);
		free(what);
	}
	free(words);
	free(offered);
}

static uint64_t offered_capabilities(const struct host_summary *host)
{
	return strtoull(host->perf_capabilities ?: "0", NULL, 16);
}

/* KVM offers each of these by giving the format of its records. */
static void add_lost_recording(struct host_diff *diff, const struct host_summary *before,
			       const struct host_summary *after)
{
	uint64_t had = offered_capabilities(before), has = offered_capabilities(after);

	/* The releases that saved no CPUID saved no capabilities either. */
	if (!after->perf_capabilities && !after->cpuid)
		return;
	if ((had & PERF_CAP_LBR_FMT) && !(has & PERF_CAP_LBR_FMT))
		add_text(diff, "LBRs", "offered", "not offered");
	if ((had & PERF_CAP_PEBS_FORMAT) && !(has & PERF_CAP_PEBS_FORMAT))
		add_text(diff, "PEBS", "offered", "not offered");
}

struct host_diff diff_guest_losses(const struct host_summary *before,
				   const struct host_summary *after)
{
	const struct pmu_summary *old = &before->virtual, *new = &after->virtual;
	struct host_diff diff = {};

	if (!old->version)
		return diff;
	if (!new->version)
		add(&diff, "guest PMU", describe_pmu(old), describe_pmu(new));
	else
		add_text(&diff, "vendor", before->vendor, after->vendor);
	if (diff.count)
		return diff;
	add_if_less(&diff, "version", old->version, new->version);
	add_if_less(&diff, "general counters", old->gp_counters, new->gp_counters);
	add_if_less(&diff, "general counter width", old->gp_width, new->gp_width);
	add_if_less(&diff, "fixed counters", old->fixed_counters, new->fixed_counters);
	if (new->fixed_counters)
		add_if_less(&diff, "fixed counter width", old->fixed_width, new->fixed_width);
	add_lost_events(&diff, old->events, new->events);
	add_lost_recording(&diff, before, after);
	return diff;
}

void host_diff_free(struct host_diff *diff)
{
	for (size_t i = 0; i < diff->count; i++) {
		free(diff->items[i].what);
		free(diff->items[i].before);
		free(diff->items[i].after);
	}
	free(diff->items);
	*diff = (struct host_diff){};
}
