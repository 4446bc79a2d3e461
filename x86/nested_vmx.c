// SPDX-License-Identifier: GPL-2.0-only
/* What a nested VM entry or exit does to the PMU, by VMX's controls and MSR lists. */
#include "vpmu.h"
#include "vpmu/nested.h"

#define LOAD_RULE  RULE_SDM("Loading Guest and Host Control Registers, Debug Registers, and MSRs")
#define CHECK_RULE RULE_SDM("Checks on Guest and Host Control Registers, Debug Registers, and MSRs")
#define LIST_RULE  RULE_SDM("Loading MSRs; Saving MSRs")

#define RESERVED_BIT BIT64(31)
#define PATTERN	     0x1234

static const struct controls {
	struct variant variant;
	bool at_entry, at_exit;
} controls[] = {
	{ { .name = "both" }, true, true },
	{ { .name = "entry" }, true, false },
	{ { .name = "exit" }, false, true },
	{ { .name = "neither" }, false, false },
};

static void set_controls(struct guest *g, bool at_entry, bool at_exit)
{
	l1_write(g, VM_ENTRY_CONTROLS,
		 USUAL_ENTRY_CONTROLS | (at_entry ? VM_ENTRY_LOAD_IA32_PERF_GLOBAL_CTRL : 0));
	l1_write(g, VM_EXIT_CONTROLS,
		 USUAL_EXIT_CONTROLS | (at_exit ? VM_EXIT_LOAD_IA32_PERF_GLOBAL_CTRL : 0));
}

/* Two counters have four values between them: enough for L1's, L2's and the two fields'. */
#define NR_METERS   2
#define L1_VALUE    0x1
#define ENTRY_VALUE 0x2
#define L2_VALUE    0x3
#define EXIT_VALUE  0x0

/* A stretch of the guest's run, and the global control that it must have. */
struct stretch {
	uint64_t value;
	const char *why;
	const struct step *read;
};

/* The latest step began it. */
static void run_stretch(struct meter *meters, struct stretch *stretch, uint64_t length)
{
	for (int i = 0; i < NR_METERS; i++)
		(stretch->value & BIT64(i) ? meter_began : meter_ended)(&meters[i]);
	guest_do(meters->guest, &op_loop, length);
	stretch->read = expect_rdmsr(meters->guest, MSR_CORE_PERF_GLOBAL_CTRL, SUCCEEDS, NULL);
}

static void nested_global_ctrl(struct test_run *t)
{
	const struct controls *row = t->args.row;
	struct stretch stretches[] = {
		{ L1_VALUE, "after L1 wrote it", NULL },
		{ row->at_entry ? ENTRY_VALUE : L1_VALUE, "after the entry", NULL },
		{ L2_VALUE, "after L2 wrote it", NULL },
		{ row->at_exit ? EXIT_VALUE : L2_VALUE, "after the exit", NULL },
	};
	struct guest *g = guest_new_hypervisor(t, &t->pmu);
	struct meter meters[NR_METERS];

	l1_write(g, GUEST_IA32_PERF_GLOBAL_CTRL, ENTRY_VALUE);
	l1_write(g, HOST_IA32_PERF_GLOBAL_CTRL, EXIT_VALUE);
	set_controls(g, row->at_entry, row->at_exit);
	guest_wrmsr(g, MSR_CORE_PERF_GLOBAL_CTRL, 0);
	for (int i = 0; i < NR_METERS; i++) {
		meters[i] = meter_new(g, gp_counter(i), EVENT_BRANCHES);
		meter_enable_locally(&meters[i], true);
	}

	guest_wrmsr(g, MSR_CORE_PERF_GLOBAL_CTRL, L1_VALUE);
	run_stretch(meters, &stretches[0], LOOP_LENGTH / 8);
	guest_enter_l2(g);
	run_stretch(meters, &stretches[1], LOOP_LENGTH / 4);
	guest_wrmsr(g, MSR_CORE_PERF_GLOBAL_CTRL, L2_VALUE);
	run_stretch(meters, &stretches[2], LOOP_LENGTH / 2);
	guest_leave_l2(g);
	run_stretch(meters, &stretches[3], LOOP_LENGTH);

	for (int i = 0; i < NR_METERS; i++)
		meter_expect(&meters[i], "under the global controls of L1, L2 and L1 again");
	for (const struct stretch *s = stretches; s < stretches + COUNT_OF(stretches); s++) {
		struct quantity value = observe_step(s->read);

		EXPECT_THAT(t, "global_ctrl.value", IS_EXACTLY(value, s->value),
			    TEXT("the global control reads %#lx %s", s->value, s->why),
			    TEXT("%#lx", value.n));
	}
	expect_l1_read(g, GUEST_IA32_PERF_GLOBAL_CTRL, GIVES(ENTRY_VALUE),
		       "L1 did not ask the exit to save the global control");
}

/*
 * Each control acts as a WRMSR of its field. Without it there is one register, which keeps its
 * value across the entry or exit, although KVM changes to another VMCS there.
 */
VPMU_TEST(nested_global_ctrl) = {
	.name = "nested.global_ctrl",
	.proves =
		"A nested entry or exit loads the global control if L1 asks, and keeps it if not.",
	.rule = LOAD_RULE,
	.like = FIX_NESTED_ENTRY_LOADS_NOTHING FIX_NESTED_EXIT_LOADS_NOTHING,
	.aimed_at = "prepare_vmcs02(), load_vmcs12_host_state()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED | NEEDS_GLOBAL_CTRL,
	.variants = VARIANTS(controls),
	.run = nested_global_ctrl,
};

static void expect_only_valid_fields_load(struct guest *g, uint64_t invalid)
{
	l1_write(g, GUEST_IA32_PERF_GLOBAL_CTRL, invalid);
	l1_write(g, HOST_IA32_PERF_GLOBAL_CTRL, invalid);
	set_controls(g, true, false);
	expect_failed_entry(g, EXIT_REASON_INVALID_STATE,
			    TEXT("the guest's global control has the reserved bit %#lx", invalid));
	set_controls(g, false, true);
	expect_vmfail(g, VMXERR_ENTRY_INVALID_HOST_STATE_FIELD,
		      TEXT("the host's global control has the reserved bit %#lx", invalid));
}

static void nested_reserved(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->args.shape);
	const struct pmu *pmu = guest_pmu(g);
	bool exists = pmu_has_global_ctrl(pmu);

	expect_only_valid_fields_load(g, BIT64(pmu->nr_gp));
	expect_only_valid_fields_load(g, BIT64(fixed_counter(exists ? pmu->nr_fixed : 0).bit));

	/* A field whose control is off is not looked at. */
	set_controls(g, false, false);
	guest_enter_l2(g);
	guest_leave_l2(g);

	l1_write(g, GUEST_IA32_PERF_GLOBAL_CTRL, exists ? pmu_counter_mask(pmu) : 0);
	l1_write(g, HOST_IA32_PERF_GLOBAL_CTRL, exists ? pmu_counter_mask(pmu) : 0);
	set_controls(g, true, true);
	guest_enter_l2(g);
	guest_leave_l2(g);
}

/*
 * The fields may hold only what a WRMSR could write. KVM offers the controls even to a guest with
 * no global control, and loading 0 there must not fail.
 */
VPMU_TEST(nested_reserved) = {
	.name = "nested.reserved",
	.proves = "A nested entry fails if it or the exit would load a bit of an absent counter.",
	.rule = CHECK_RULE,
	.like = FIX_NESTED_LOADS_ABSENT_CTRL,
	.aimed_at = "nested_vmx_check_guest_state(), nested_vmx_check_host_state()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED,
	.plan = plan_main_shapes,
	.run = nested_reserved,
};

static void nested_version_1(struct test_run *t)
{
	struct pmu shape = t->pmu;
	struct meter m;

	shape.version = 1;
	m = meter_new(guest_new_hypervisor(t, &shape), gp_counter(0), EVENT_BRANCHES);
	set_controls(m.guest, true, true);
	meter_start(&m);
	guest_enter_l2(m.guest);
	guest_do(m.guest, &op_loop, LOOP_LENGTH);
	guest_leave_l2(m.guest);
	guest_do(m.guest, &op_loop, LOOP_LENGTH / 2);
	meter_expect(&m, "in L2 and then in L1, with a PMU of version 1");
}

/* With no global control a selector alone enables a counter, whatever the controls load. */
VPMU_TEST(nested_version_1) = {
	.name = "nested.version_1",
	.proves = "Loading a global control of 0 does not stop a PMU that has none.",
	.rule = LOAD_RULE,
	.like = FIX_NESTED_LOADS_ABSENT_CTRL,
	.aimed_at = "prepare_vmcs02(), load_vmcs12_host_state()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED,
	.run = nested_version_1,
};

static void nested_debugctl(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->pmu);

	l1_write(g, GUEST_IA32_DEBUGCTL, RESERVED_BIT);
	expect_failed_entry(g, EXIT_REASON_INVALID_STATE, "bit 31 of DEBUGCTL is reserved");
}

/* DEBUGCTL has the switches for branch records and for freezing the counters. */
VPMU_TEST(nested_debugctl) = {
	.name = "nested.debugctl",
	.proves = "A nested entry fails if it would load a reserved bit of DEBUGCTL.",
	.rule = CHECK_RULE,
	.like = FIX_NESTED_DEBUGCTL_UNCHECKED,
	.aimed_at = "nested_vmx_check_guest_state()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED,
	.run = nested_debugctl,
};

static const struct msr_list {
	uint32_t address, address_field, count_field;
} entry_loads = { ENTRY_MSR_LOAD_LIST, VM_ENTRY_MSR_LOAD_ADDR, VM_ENTRY_MSR_LOAD_COUNT },
  exit_stores = { EXIT_MSR_STORE_LIST, VM_EXIT_MSR_STORE_ADDR, VM_EXIT_MSR_STORE_COUNT },
  exit_loads = { EXIT_MSR_LOAD_LIST, VM_EXIT_MSR_LOAD_ADDR, VM_EXIT_MSR_LOAD_COUNT };

static uint32_t value_in(const struct msr_list *list, unsigned int index)
{
	return list->address + index * MSR_LIST_ENTRY + sizeof(uint64_t);
}

/* The list then ends with that entry. */
static void put_entry(struct guest *g, const struct msr_list *list, unsigned int index,
		      uint32_t msr, uint64_t value)
{
	l1_write(g, list->address + index * MSR_LIST_ENTRY, msr);
	l1_write(g, value_in(list, index), value);
	l1_write(g, list->address_field, list->address);
	l1_write(g, list->count_field, index + 1);
}

static void nested_list_order(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->pmu);
	struct meter m = meter_new(g, gp_counter(0), EVENT_BRANCHES);

	/* The lists run the counter in L2 alone. The controls would run it in L1 alone. */
	guest_wrmsr(g, MSR_CORE_PERF_GLOBAL_CTRL, 0);
	meter_enable_locally(&m, true);
	l1_write(g, GUEST_IA32_PERF_GLOBAL_CTRL, 0);
	l1_write(g, HOST_IA32_PERF_GLOBAL_CTRL, BIT64(0) | BIT64(1));
	set_controls(g, true, true);
	put_entry(g, &entry_loads, 0, MSR_CORE_PERF_GLOBAL_CTRL, BIT64(0));
	put_entry(g, &exit_stores, 0, MSR_CORE_PERF_GLOBAL_CTRL, 0);
	put_entry(g, &exit_loads, 0, MSR_CORE_PERF_GLOBAL_CTRL, BIT64(1));

	guest_enter_l2(g);
	meter_began(&m);
	guest_do(g, &op_loop, LOOP_LENGTH);
	expect_rdmsr(g, MSR_CORE_PERF_GLOBAL_CTRL, GIVES(BIT64(0)),
		     "the entry's list comes after its control");
	guest_leave_l2(g);
	meter_ended(&m);
	guest_do(g, &op_loop, LOOP_LENGTH / 2);
	expect_l1_read(g, value_in(&exit_stores, 0), GIVES(BIT64(0)),
		       "the exit stores the global control before it loads one");
	expect_rdmsr(g, MSR_CORE_PERF_GLOBAL_CTRL, GIVES(BIT64(1)),
		     "the exit's list comes after its control");
	meter_expect(&m, "on a counter that the MSR lists enable for L2 alone");
}

/* Where a control and a list both name the global control, the order decides what is counted. */
VPMU_TEST(nested_list_order) = {
	.name = "nested.list_order",
	.proves =
		"The MSR lists load the global control after the controls do, and store it before.",
	.rule = LIST_RULE,
	.aimed_at = "nested_vmx_load_msr(), nested_vmx_store_msr(), load_vmcs12_host_state()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED | NEEDS_GLOBAL_CTRL,
	.run = nested_list_order,
};

static void nested_list_counter(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->pmu);
	struct meter m = meter_new(g, gp_counter(0), EVENT_BRANCHES);
	uint32_t counter = pmu_counter_msr(&t->pmu, m.counter);
	uint32_t selector = pmu_selector_msr(&t->pmu, m.counter);

	guest_set_global_enable(g, m.counter, true);
	l1_carry_global_ctrl(g);
	meter_enable_locally(&m, false);
	put_entry(g, &entry_loads, 0, counter, PATTERN);
	put_entry(g, &entry_loads, 1, selector, m.control);
	put_entry(g, &exit_stores, 0, counter, 0);
	put_entry(g, &exit_loads, 0, selector, 0);
	put_entry(g, &exit_loads, 1, MSR_IA32_PERFCTR0, UINT32_MAX);
	/* Only so that the suite knows that a hardware counter is wanted. */
	meter_enable_locally(&m, true);

	guest_enter_l2(g);
	meter_written(&m, PATTERN);
	meter_began(&m);
	guest_do(g, &op_loop, LOOP_LENGTH);
	guest_leave_l2(g);
	meter_ended(&m);
	meter_expect_step(&m, expect_l1_read(g, value_in(&exit_stores, 0), SUCCEEDS, NULL),
			  "in the exit's store list, from the value in the entry's load list");
	expect_rdmsr(g, selector, GIVES(0), "the exit's list loads that");
	expect_rdmsr(g, counter, GIVES(pmu_counter_max(&t->pmu, m.counter)),
		     "the list's write of 0xffffffff is a guest's, and so is sign-extended");
}

/* Each entry of a list acts as the guest's own WRMSR or RDMSR, and not as a VMM's. */
VPMU_TEST(nested_list_counter) = {
	.name = "nested.list_counter",
	.proves = "The MSR lists can give L2 a counter of its own, and keep its exact count.",
	.rule = LIST_RULE,
	.aimed_at = "nested_vmx_load_msr(), nested_vmx_store_msr()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED | NEEDS_GLOBAL_CTRL,
	.run = nested_list_counter,
};

static void nested_list_refused(struct test_run *t)
{
	const struct msr_write refused[] = {
		{ MSR_CORE_PERF_GLOBAL_CTRL, BIT64(t->pmu.nr_gp) },
		{ MSR_CORE_PERF_GLOBAL_STATUS, BIT64(0) },
	};
	struct guest *g = guest_new_hypervisor(t, &t->pmu);

	put_entry(g, &entry_loads, 0, MSR_IA32_PERFCTR0, PATTERN);
	for (const struct msr_write *w = refused; w < refused + COUNT_OF(refused); w++) {
		put_entry(g, &entry_loads, 1, w->msr, w->value);
		expect_failed_entry(
			g, EXIT_REASON_MSR_LOAD_FAIL,
			TEXT("a guest may not write %#lx to %s", w->value, msr_name(w->msr).text));
		expect_l1_read(g, EXIT_QUALIFICATION, GIVES(2), "it is the list's second entry");
	}
}

/* A VMM may restore the status register. A guest may not write it, by a list or otherwise. */
VPMU_TEST(nested_list_refused) = {
	.name = "nested.list_refused",
	.proves = "A nested entry fails on a list's PMU write that a WRMSR would fault on.",
	.rule = LIST_RULE,
	.aimed_at = "nested_vmx_load_msr()",
	.vendor = VENDOR_INTEL,
	.needs = NEEDS_NESTED | NEEDS_GLOBAL_CTRL,
	.run = nested_list_refused,
};
