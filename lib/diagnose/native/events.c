// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/native/events.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/cpuid.h"
#include "vpmu/perf.h"
#include "vpmu/util.h"

#define PAGE_BYTES	4096
#define MAPPED_BYTES	(2 * (size_t)PAGE_BYTES)
#define CORE_TYPE_SHIFT 24
#define CORE_TYPE_ATOM	0x20

bool is_on_atom_core(void)
{
	return host_cpuid(LEAF_CORE_TYPE).eax >> CORE_TYPE_SHIFT == CORE_TYPE_ATOM;
}

bool native_event_open(struct native_event *event, uint64_t config, uint64_t period)
{
	/* A hybrid CPU's small cores have a PMU of their own. */
	int atom = is_on_atom_core() ? perf_pmu_type("cpu_atom") : -1;
	struct perf_event_attr attr = { .type = atom < 0 ? PERF_TYPE_RAW : (uint32_t)atom,
					.config = config,
					.sample_period = period,
					.sample_type = period ? PERF_SAMPLE_IP : 0,
					.disabled = 1,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.exclude_guest = 1 };

	*event = (struct native_event){ .fd = perf_open(&attr) };
	return event->fd >= 0;
}

bool native_event_map(struct native_event *event)
{
	void *page = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			  event->fd, 0);

	event->page = page == MAP_FAILED ? NULL : page;
	/* Perf maps a page only when it is touched, which must not be during a count. */
	if (event->page)
		event->page->data_tail = 0;
	return event->page;
}

void native_event_close(struct native_event *event)
{
	if (event->page)
		munmap(event->page, MAPPED_BYTES);
	if (event->fd >= 0)
		close(event->fd);
	*event = (struct native_event){ .fd = -1 };
}

unsigned int native_event_samples(const struct native_event *event, const char *start,
				  const char *end, unsigned int *inside)
{
	/* Nothing is ever taken out, so the records never wrap. */
	const char *record = (const char *)event->page + PAGE_BYTES;
	const char *head = record + __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE);
	unsigned int count = 0;

	for (*inside = 0; record < head;
	     record += ((const struct perf_event_header *)record)->size) {
		const struct {
			struct perf_event_header header;
			const char *ip;
		} *sample = (const void *)record;

		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;
		count++;
		*inside += sample->ip >= start && sample->ip < end;
	}
	return count;
}

static const struct obstacle other_vendor = {
	"other-vendor", true,
	"The CPU is neither Intel's nor AMD's, and this suite knows only those.",
	"Run it on an Intel or AMD machine."
};

static const struct obstacle no_pmu_in_vm = {
	"no-pmu", true, "This virtual machine has no PMU.",
	"Give it one: QEMU's '-cpu host,pmu=on', or libvirt's <pmu state='on'/>. Its host needs kvm.enable_pmu=Y, and 'vpmu-check doctor' there says whether it can."
};

static const struct obstacle no_perf_driver = {
	"no-perf-driver", false, "The kernel's perf driver has no PMU to offer.",
	"'dmesg | grep \"Performance Events\"' says why. The kernel may be too old for this CPU, or the firmware may own the counters."
};

static const struct obstacle no_permission = {
	"no-permission", false, "This user may not open perf events.",
	"Run as root, or set kernel.perf_event_paranoid to 2 or less. A container must also allow perf_event_open."
};

const struct obstacle *native_find_obstacle(const struct host *host)
{
	const struct obstacle *no_pmu = host->is_virtual_machine ? &no_pmu_in_vm : &no_perf_driver;
	struct native_event event;

	if (host->cpu.vendor == VENDOR_UNKNOWN)
		return &other_vendor;
	if (!host->hardware.version || host->perf_has_pmu == SETTING_OFF)
		return no_pmu;
	if (!native_event_open(&event, pmu_event_code(&host->hardware, EVENT_BRANCHES), 0))
		return errno == EACCES || errno == EPERM ? &no_permission : no_pmu;
	native_event_close(&event);
	return NULL;
}
