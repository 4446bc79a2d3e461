// SPDX-License-Identifier: GPL-2.0-only
/* A guest beside other users of the PMU: other vCPUs, other VMs, and the host's perf. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "vpmu.h"
#include "vpmu/perf.h"

static const struct company {
	struct variant variant;
	struct guest *(*make)(struct guest *g);
	const char *beside;
} companies[] = {
	{ { .name = "vcpus" }, guest_new_sibling, "beside another vCPU" },
	{ { .name = "vms" }, guest_new_neighbour, "beside another VM" },
};

static void share_a_cpu(struct test_run *t)
{
	const struct company *row = t->args.row;
	struct meter mine = test_meter(t);
	struct meter theirs = meter_new(row->make(mine.guest), t->counter, mine.event);

	pmi_route(mine.guest, PMI_AS_VECTOR);
	pmi_route(theirs.guest, PMI_AS_VECTOR);
	meter_start(&mine);
	guest_do(mine.guest, &op_loop, LOOP_LENGTH);
	guest_run(mine.guest);
	meter_expect(&theirs, TEXT("on a stopped counter %s that counts", row->beside));

	theirs.interrupts = true;
	meter_overflow(&theirs);
	guest_do(mine.guest, &op_loop, LOOP_LENGTH / 3);
	guest_start(theirs.guest);
	guest_run(mine.guest);
	guest_wait(theirs.guest);

	meter_expect(&theirs, TEXT("%s that counts too", row->beside));
	meter_expect(&mine, TEXT("%s that counts too", row->beside));
	expect_pmis(theirs.guest, 1, TEXT("for an overflow %s", row->beside));
	expect_pmis(mine.guest, 0, TEXT("%s that overflows", row->beside));
	meter_expect_status(&mine, false, TEXT("%s that overflows", row->beside));
}

static void isolation_beside(struct test_run *t)
{
	/* On one CPU the two take turns at the very same hardware counters. */
	test_on_one_cpu(t, share_a_cpu);
}

VPMU_TEST(isolation_beside) = {
	.name = "isolation.beside",
	.proves = "One vCPU's or VM's work, overflows and PMIs never show in another's.",
	.rule = ISOLATION_RULE,
	.variants = VARIANTS(companies),
	.counters = EACH_COUNTER,
	.run = isolation_beside,
};

/* Far more than the VMM's own code retires around one run. */
#define GUEST_BRANCHES 50000

static int open_host_counter(struct test_run *t)
{
	int fd = perf_open_pinned(pmu_event_code(&t->pmu, EVENT_BRANCHES));

	if (fd < 0)
		test_skip(t, "perf_event_open: %s; " PERF_REMEDY, strerror(errno));
	return fd;
}

static void isolation_host_perf(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), gp_counter(0), EVENT_BRANCHES);
	uint64_t host_count;
	int fd;

	meter_start(&m);
	guest_enter_ring(m.guest, RING_USER);
	guest_run(m.guest);
	fd = open_host_counter(t);
	if (fd < 0)
		return;
	guest_do(m.guest, &op_loop, GUEST_BRANCHES);
	guest_run(m.guest);
	if (perf_read(fd, &host_count))
		EXPECT(t, host_count < GUEST_BRANCHES / 2,
		       TEXT("a host-only perf event sees none of the guest's %d branches",
			    GUEST_BRANCHES),
		       TEXT("%" PRIu64, host_count));
	close(fd);
	guest_enter_ring(m.guest, RING_KERNEL);
	meter_expect(&m, "while the host's perf counted the same event");
}

VPMU_TEST(isolation_host_perf) = {
	.name = "isolation.host_perf",
	.proves = "A guest's counter and a host-only perf event each see only their own side.",
	.rule = ISOLATION_RULE,
	.run = isolation_host_perf,
};

/* These events belong to this thread, so they starve no one else on the host. */
static void isolation_starved(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), gp_counter(0), EVENT_BRANCHES);
	unsigned int held = 0;
	int fds[MAX_GP_COUNTERS];
	uint64_t count;

	for_each_counter(c, pmu_gp_mask(&t->host->hardware)) {
		fds[held] = open_host_counter(t);
		held += fds[held] >= 0;
	}
	meter_measure(&m, &op_loop, LOOP_LENGTH);
	count = meter_read(&m);
	while (held)
		close(fds[--held]);
	if (test_has_verdict(t))
		return;
	/* Linux 6.12 gives the guest nothing here; a mediated vPMU gives it every count. */
	EXPECT(t, count <= meter_bounds(&m).max,
	       "no more than the guest's own branches while the host holds every counter",
	       TEXT("%" PRIu64, count));

	meter_write(&m, 0);
	meter_measure(&m, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "on a counter that was started again after the host let its counters go");
}

VPMU_TEST(isolation_starved) = {
	.name = "isolation.starved",
	.proves =
		"A counter that the host starved invents no counts, and works again when restarted.",
	.rule = ISOLATION_RULE,
	.run = isolation_starved,
};
