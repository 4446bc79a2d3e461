// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest's counts and PMIs stay apart from those of the PMU's other users: other vCPUs, other VMs,
 * and host perf. A meter drives one counter, and meter_expect() compares it with a count predicted
 * from the code that its own guest has run.
 */
#include "vpmu.h"

#include "lib/host_side.h"

static const struct other_guest {
	struct variant variant;
	/* Creates the other vCPU, which runs on a thread of its own. */
	struct guest *(*make)(struct guest *g);
	const char *beside;
} other_guests[] = {
	{ { .name = "vcpus" }, guest_new_sibling, "beside another vCPU" },
	{ { .name = "vms" }, guest_new_neighbour, "beside another VM" },
};

static void share_a_cpu(struct test_run *t)
{
	const struct other_guest *row = t->args.row;
	struct meter mine = test_meter(t);
	struct meter theirs = meter_new(row->make(mine.guest), t->counter, mine.event);

	pmi_route(mine.guest, PMI_AS_VECTOR);
	pmi_route(theirs.guest, PMI_AS_VECTOR);
	meter_start(&mine);
	guest_do(mine.guest, &op_loop, LOOP_LENGTH);
	guest_run(mine.guest);
	meter_expect(&theirs, TEXT("on a stopped counter %s that counts", row->beside));

	theirs.interrupts = true;
	/* Queue an overflow on the other vCPU, and then run both vCPUs at the same time. */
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
	test_on_one_cpu(t, share_a_cpu);
}

/* On one CPU, two vCPUs take turns at the same hardware counters. */
VPMU_TEST(isolation_beside) = {
	.name = "isolation.beside",
	.proves = "One vCPU's or VM's work, overflows and PMIs never show in another's.",
	.rule = ISOLATION_RULE,
	.aimed_at = "pmc_reprogram_counter(), __kvm_perf_overflow()",
	.variants = VARIANTS(other_guests),
	.counters = EACH_COUNTER,
	.run = isolation_beside,
};

static void isolation_host_perf(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), gp_counter(0), EVENT_BRANCHES);
	struct quantity host_count;
	struct host_event event;
	bool host_counted;

	meter_start(&m);
	guest_enter_ring(m.guest, RING_USER);
	guest_run(m.guest);
	event = count_host_branches(t);
	if (!event.is_open)
		return;
	guest_do(m.guest, &op_loop, GUEST_BRANCHES);
	guest_run(m.guest);
	host_count = observe_host_event(&event);
	host_event_close(&event);
	host_counted = host_event_was_scheduled(host_count);
	if (host_counted)
		EXPECT_THAT(t, "perf.host_only", IS_AT_MOST(host_count, GUEST_BRANCHES / 2 - 1),
			    TEXT("a host-only perf event sees none of the guest's %d branches",
				 GUEST_BRANCHES),
			    NULL);
	guest_enter_ring(m.guest, RING_KERNEL);
	meter_expect(&m, "while the host's perf counted the same event");
	if (!host_counted)
		test_blocked(
			t,
			"the case needs two GP counters, and the host's perf event got none; look for pinned perf events on the host");
}

/* Each side's counters must be switched off while the other side runs. */
VPMU_TEST(isolation_host_perf) = {
	.name = "isolation.host_perf",
	.proves = "A guest's counter and a host-only perf event each see only their own side.",
	.rule = ISOLATION_RULE,
	.aimed_at = "atomic_switch_perf_msrs()",
	.run = isolation_host_perf,
};

/* The host's events here belong to this thread, so they starve no one else on the host. */
static void isolation_starved(struct test_run *t)
{
	struct meter m = meter_new(test_guest(t), gp_counter(0), EVENT_BRANCHES);
	struct host_events events = occupy_host_gp_counters(t);
	struct quantity count;

	meter_measure(&m, &op_loop, LOOP_LENGTH);
	count = observe_counter(&m);
	release_host_gp_counters(&events);
	/* The case has been skipped if perf refused the host's events. */
	if (test_has_verdict(t))
		return;
	/*
	 * Linux 6.12 gives the guest nothing here, and a mediated vPMU gives it every count. So
	 * check only against the upper limit for a working counter.
	 */
	EXPECT_THAT(t, "count.starved", IS_AT_MOST(count, meter_limits(&m).max),
		    "no more than the guest's own branches while the host holds every counter",
		    NULL);

	meter_write(&m, 0);
	meter_measure(&m, &op_loop, LOOP_LENGTH);
	meter_expect(&m, "on a counter that was started again after the host let its counters go");
}

/*
 * The host's pinned events outrank a guest's, so the guest's counter may count nothing. KVM must
 * not invent counts, nor keep a perf event that is stuck in its error state.
 */
VPMU_TEST(isolation_starved) = {
	.name = "isolation.starved",
	.proves =
		"A counter that the host starved invents no counts, and works again when restarted.",
	.rule = ISOLATION_RULE,
	.aimed_at = "pmc_resume_counter(), reprogram_counter()",
	.run = isolation_starved,
};
