// SPDX-License-Identifier: GPL-2.0-only
/* Compares the CPU, kernel, settings and PMU of two hosts. */
#include <stdlib.h>
#include <string.h>

#include "report/document.h"
#include "vpmu/registers.h"

/* The bytes to which the list of parameters that only one host has is cut. */
#define PARAMETERS_WIDTH 72
/* Two values that are longer than this together go on a line each. */
#define SIDE_BY_SIDE_WIDTH 64

static void add(struct list *diff, const char *what, const char *before, const char *after)
{
	struct change *d;

	before = before && *before ? before : "none";
	after = after && *after ? after : "none";
	if (!strcmp(before, after))
		return;
	d = pool_alloc(1, sizeof(*d));
	*d = (struct change){ .row.label = pool_strdup(what),
			      .old = pool_strdup(before),
			      .new = pool_strdup(after) };
	d->row.text = pool_printf(
		strlen(before) + strlen(after) > SIDE_BY_SIDE_WIDTH ? "%s\n-> %s" : "%s -> %s",
		before, after);
	list_add(diff, d);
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

static void add_settings(struct list *diff, const struct host_summary *before,
			 const struct host_summary *after)
{
	/* Another kernel or vendor has dozens of other parameters, so they share one line. */
	struct list only_before = {}, only_after = {};

	for_each_item(old, before->settings, before->nr_settings) {
		const struct host_setting *new = find_setting(after, old->name);

		if (new || !is_module_parameter(old))
			add(diff, old->name, old->value, new ? new->value : NULL);
		else
			list_add(&only_before, old->name);
	}
	for_each_item(new, after->settings, after->nr_settings) {
		if (find_setting(before, new->name))
			continue;
		if (is_module_parameter(new))
			list_add(&only_after, new->name);
		else
			add(diff, new->name, NULL, new->value);
	}
	add(diff, "unshared parameters", format_names(&only_before, PARAMETERS_WIDTH),
	    format_names(&only_after, PARAMETERS_WIDTH));
}

struct list diff_hosts(const struct host_summary *before, const struct host_summary *after)
{
	const char *old_kernel = describe_kernel(before);
	const char *new_kernel = describe_kernel(after);
	struct list diff = {};

	add(&diff, "CPU", describe_cpu(before), describe_cpu(after));
	add(&diff, "microcode", before->microcode, after->microcode);
	add(&diff, "CPUs", TEXT("%u", before->cpus), TEXT("%u", after->cpus));
	add(&diff, "NUMA nodes", TEXT("%u", before->nodes), TEXT("%u", after->nodes));
	add(&diff, "kernel", old_kernel, new_kernel);
	if (!strcmp(old_kernel, new_kernel))
		add(&diff, "kernel build", before->kernel_build, after->kernel_build);
	add_settings(&diff, before, after);
	add(&diff, "host PMU", describe_pmu(&before->hardware), describe_pmu(&after->hardware));
	add(&diff, "guest PMU", describe_guest_pmu(before), describe_guest_pmu(after));
	add(&diff, "guest events", before->virtual.events, after->virtual.events);
	return diff;
}

static void add_if_less(struct list *diff, const char *what, unsigned int before,
			unsigned int after)
{
	if (after < before)
		add(diff, what, TEXT("%u", before), TEXT("%u", after));
}

static void add_lost_features(struct list *diff, const struct host_summary *before,
			      const struct host_summary *after)
{
	uint64_t had = strtoull(before->perf_capabilities ?: "0", NULL, 16);
	uint64_t has = strtoull(after->perf_capabilities ?: "0", NULL, 16);
	const char *offered = pool_printf(" %s ", after->virtual.events ?: "");

	for (char *rest = pool_strdup(before->virtual.events), *event;
	     (event = strsep(&rest, " "));)
		if (*event && !strstr(offered, pool_printf(" %s ", event)))
			add(diff, pool_printf("event %s", event), "offered", "not offered");
	/* The releases of the suite that saved no CPUID saved no capabilities either. */
	if (!after->perf_capabilities && !after->cpuid)
		return;
	/* KVM offers LBRs or PEBS by giving the format of their records. */
	if ((had & PERF_CAP_LBR_FMT) && !(has & PERF_CAP_LBR_FMT))
		add(diff, "LBRs", "offered", "not offered");
	if ((had & PERF_CAP_PEBS_FORMAT) && !(has & PERF_CAP_PEBS_FORMAT))
		add(diff, "PEBS", "offered", "not offered");
}

struct list diff_guest_pmus(const struct host_summary *before, const struct host_summary *after)
{
	const struct pmu_summary *old = &before->virtual, *new = &after->virtual;
	struct list diff = {};

	if (old->version && !new->version)
		add(&diff, "guest PMU", describe_pmu(old), describe_pmu(new));
	else if (old->version)
		add(&diff, "vendor", before->vendor, after->vendor);
	if (!old->version || diff.count)
		return diff;
	add_if_less(&diff, "version", old->version, new->version);
	add_if_less(&diff, "general counters", old->gp_counters, new->gp_counters);
	add_if_less(&diff, "general counter width", old->gp_width, new->gp_width);
	add_if_less(&diff, "fixed counters", old->fixed_counters, new->fixed_counters);
	if (new->fixed_counters)
		add_if_less(&diff, "fixed counter width", old->fixed_width, new->fixed_width);
	add_lost_features(&diff, before, after);
	return diff;
}
