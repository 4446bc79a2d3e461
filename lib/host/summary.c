// SPDX-License-Identifier: GPL-2.0-only
#include "host/summary.h"

#include <fcntl.h>
#include <glob.h>
#include <numa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/cpuid.h"
#include "host/sysfs.h"
#include "util/buffer.h"
#include "util/kernel_version.h"
#include "vpmu/ibs.h"
#include "vpmu/util.h"

static void add_setting(struct host_summary *summary, const char *name, const char *path)
{
	char *value = read_first_line(path);

	if (value)
		host_summary_add_setting(summary, name, value);
	free(value);
}

static void add_module_parameters(struct host_summary *summary, const char *module)
{
	char *pattern = xasprintf("/sys/module/%s/parameters/*", module);
	glob_t paths = { 0 };

	glob(pattern, 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *name = xasprintf("%s.%s", module, strrchr(paths.gl_pathv[i], '/') + 1);

		add_setting(summary, name, paths.gl_pathv[i]);
		free(name);
	}
	globfree(&paths);
	free(pattern);
}

static void add_settings(struct host_summary *summary)
{
	add_module_parameters(summary, "kvm");
	add_module_parameters(summary, "kvm_intel");
	add_module_parameters(summary, "kvm_amd");
	add_setting(summary, "kernel.nmi_watchdog", "/proc/sys/kernel/nmi_watchdog");
	add_setting(summary, "kernel.perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid");
	add_setting(summary, "cpu.smt", "/sys/devices/system/cpu/smt/active");
	add_setting(summary, "cpu.freeze_on_smi", PERF_PMUS "/cpu/freeze_on_smi");
}

/* /proc/cpuinfo has it for any user; its file in /sys may be root's alone. */
static char *read_microcode(void)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	char line[256], revision[32];
	bool found = false;

	if (!cpuinfo)
		return NULL;
	while (!found && fgets(line, sizeof(line), cpuinfo))
		found = sscanf(line, "microcode : %31s", revision) == 1;
	fclose(cpuinfo);
	return found ? xstrdup(revision) : NULL;
}

static struct pmu_summary summarize_pmu(const struct pmu *pmu)
{
	char *events = NULL;

	for (enum event_id event = 0; event < NR_EVENTS; event++) {
		char *before = events;

		if (!pmu_has_event(pmu, event))
			continue;
		events = xasprintf("%s%s%s", before ?: "", before ? " " : "",
				   arch_events[event].name);
		free(before);
	}
	return (struct pmu_summary){
		.version = pmu->version,
		.gp_counters = __builtin_popcountll(pmu_gp_mask(pmu)),
		.gp_width = pmu->gp_width,
		.fixed_counters = __builtin_popcountll(pmu_fixed_mask(pmu)),
		.fixed_width = pmu->fixed_width,
		.events = events,
	};
}

static char *trimmed(const char *text)
{
	int length;

	text += strspn(text, " ");
	for (length = (int)strlen(text); length && text[length - 1] == ' '; length--)
		;
	return xasprintf("%.*s", length, text);
}

static char *list_leaves(void)
{
	static const uint32_t functions[] = {
		LEAF_VENDOR,	     LEAF_FEATURES,	LEAF_MORE_FEATURES,
		LEAF_INTEL_PMU,	     LEAF_CORE_TYPE,	LEAF_ARCH_LBR,
		LEAF_INTEL_PMU_MORE, LEAF_EXTENDED_MAX, LEAF_EXTENDED_FEATURES,
		LEAF_BRAND,	     LEAF_BRAND + 1,	LEAF_BRAND + 2,
		IBS_CPUID_FEATURES,  LEAF_AMD_PMU,
	};
	struct buffer buffer;

	buffer_open(&buffer);
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		struct cpuid_leaf leaf = host_cpuid(functions[i]);

		if (leaf.eax | leaf.ebx | leaf.ecx | leaf.edx)
			fprintf(buffer.file,
				"0x%08x 0x00: eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x\n",
				functions[i], leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	}
	return buffer_close(&buffer);
}

/* It takes root, and the msr module. */
static char *read_cpu_capabilities(const struct host *host)
{
	int fd = host->hardware.pdcm ? open("/dev/cpu/0/msr", O_RDONLY | O_CLOEXEC) : -1;
	uint64_t value;
	bool got;

	if (fd < 0)
		return NULL;
	got = pread(fd, &value, sizeof(value), MSR_IA32_PERF_CAPABILITIES) == sizeof(value);
	close(fd);
	return got ? xasprintf("0x%lx", value) : NULL;
}

static char *version_text(unsigned int version)
{
	return version ? xasprintf("%u.%u", version >> 8, version & 0xff) : NULL;
}

void host_summarize(const struct host *host, struct host_summary *summary)
{
	enum vendor vendor = host->cpu.vendor;
	char *signature = read_first_line("/proc/version_signature");
	struct utsname names;
	uint64_t version;

	uname(&names);
	version = kernel_version_parse(names.release, names.version, signature);
	free(signature);
	*summary = (struct host_summary){
		.hostname = xstrdup(names.nodename),
		.vendor = xstrdup(vendor == VENDOR_UNKNOWN ? host->vendor_id : vendor_name(vendor)),
		.cpu_name = trimmed(host->cpu_name),
		.microcode = read_microcode(),
		.family = host->cpu.family,
		.model = host->cpu.model,
		.stepping = cpuid_stepping(&host->leaves),
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.nodes = numa_available() < 0 ? 1 : numa_num_configured_nodes(),
		.kernel_release = xstrdup(names.release),
		.kernel_build = xstrdup(names.version),
		.kernel_version = xasprintf("%u.%u.%u", VERSION_MAJOR(version),
					    VERSION_MINOR(version), VERSION_PATCH(version)),
		.mediated = host->mediated,
		.hardware = summarize_pmu(&host->hardware),
		.virtual = summarize_pmu(&host->kvm.pmu),
	};
	summary->virtual.unknown = host->kvm.open_error;
	summary->cpuid = list_leaves();
	summary->cpu_perf_capabilities = read_cpu_capabilities(host);
	if (host->kvm.pmu.pdcm)
		summary->perf_capabilities = xasprintf("0x%lx", host->kvm.pmu.capabilities);
	if (host->kvm_is_backported) {
		summary->kvm_version = version_text(host->kvm.since) ?: xstrdup("0");
		summary->kvm_version_below = version_text(host->kvm.before);
	}
	add_settings(summary);
}
