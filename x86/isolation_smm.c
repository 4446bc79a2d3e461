// SPDX-License-Identifier: GPL-2.0-only
/* A guest's counters while the host's firmware runs. */
#include <errno.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "vpmu.h"
#include "vpmu/perf.h"

/* The event of perf's "msr" PMU that follows MSR_SMI_COUNT. */
#define PERF_MSR_SMI 4

#define ROUND_LENGTH 200000
#define WAIT_SECONDS 1.0
/* One may come while the host runs, and not the guest. */
#define ENOUGH_SMIS 3

static uint64_t smis_so_far(int fd)
{
	uint64_t count = 0;

	perf_read(fd, &count);
	return count;
}

static void count_through_smis(struct test_run *t, int smis)
{
	struct meter m = meter_new(test_guest(t), gp_counter(0), EVENT_BRANCHES);
	double deadline = monotonic_seconds() + WAIT_SECONDS;

	meter_start(&m);
	while (smis_so_far(smis) < ENOUGH_SMIS && monotonic_seconds() < deadline) {
		guest_do(m.guest, &op_loop, ROUND_LENGTH);
		guest_run(m.guest);
	}
	if (smis_so_far(smis))
		meter_expect(
			&m, TEXT("in loops during which the host had %lu SMIs", smis_so_far(smis)));
	else
		test_skip(t, "no SMI came within a second");
}

static void isolation_smm(struct test_run *t)
{
	struct perf_event_attr attr = { .type = perf_pmu_type("msr"), .config = PERF_MSR_SMI };
	int smis;

	test_has_no_reproducer("it waits for the host's firmware to take an SMI");
	if (t->host->freeze_on_smi != SETTING_ON) {
		test_skip(t, "the host does not freeze its counters in SMM (cpu/freeze_on_smi)");
		return;
	}
	smis = perf_open(&attr);
	if (smis < 0) {
		test_perf_refused(t, errno, PARANOID_FOR_KERNEL);
		return;
	}
	count_through_smis(t, smis);
	close(smis);
}

/* Most hosts take no SMI while it waits, so the default run does not. */
static void plan_if_thorough(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	(void)hardware;
	if (thorough)
		plan_variant_on(planner, &(struct case_args){ 0 }, next_counter(0, 0), NULL);
}

/*
 * DEBUGCTL.FREEZE_WHILE_SMM is the host's choice, and firmware is never the guest's work. A VM
 * entry loads DEBUGCTL from the VMCS, so KVM must carry the host's bit over.
 */
VPMU_TEST(isolation_smm) = {
	.name = "isolation.smm",
	.proves =
		"On a host that freezes its counters in SMM, a guest does not count the firmware.",
	.rule = RULE_SDM("IA32_DEBUGCTL MSR, FREEZE_WHILE_SMM"),
	.aimed_at = "vmx_guest_debugctl_write(), vmx_reload_guest_debugctl()",
	.similar_fixes = FIX_FREEZE_IN_SMM_DROPPED,
	.vendor = VENDOR_INTEL,
	.plan = plan_if_thorough,
	.run = isolation_smm,
};
