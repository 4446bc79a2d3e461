// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hands out VMs ("machines") and guests (vCPUs) to test cases, and decides what later cases may
 * reuse. A test is a group of cases. Creating a VM is slow, and a vCPU is not free. Nearly all PMU
 * state belongs to the vCPU, so a vCPU serves only the cases of one test, and none after a failure.
 * The VM holds only the event filter and KVM_CAP_PMU_CAPABILITY, so a VM on which a test has used
 * those is kept from the other tests.
 *
 * REPRODUCER_ macros add the same action to the C program that "vpmu-check reproduce" prints.
 */
#include "vm/internal.h"

#include "util/array.h"
#include "vm/pool.h"

/* Each vCPU of each VM is an open file, and the usual limit on those is 1,024. */
#define MAX_MACHINES 16
/* Creating a vCPU slows as a VM gains them, and their APIC IDs must fit in a byte. */
#define VCPUS_PER_MACHINE 48

static struct machine *machines[MAX_MACHINES];
/* The guests that exist now. Guest n uses memory area n of whichever VM it is in. */
static struct guest *guests[AREAS_PER_VM];
/* The guest that test_guest() hands out to one case after another. */
static struct guest *shared_guest;
static unsigned int nr_machines_made;
/* After a failure, a vCPU may still hold hardware counters whenever this thread runs. */
static bool tainted;
static bool guest_died;

bool pool_is_tainted(void)
{
	return tainted;
}

void pool_taint(void)
{
	tainted = true;
}

unsigned int pool_vms_made(void)
{
	return nr_machines_made;
}

static bool has_guests(const struct machine *machine)
{
	for (int i = 0; i < AREAS_PER_VM; i++)
		if (guests[i] && guests[i]->machine == machine)
			return true;
	return false;
}

static bool is_full(const struct machine *machine)
{
	return machine->is_retired || machine->vm->nr_vcpus >= VCPUS_PER_MACHINE;
}

static void drop_machine(struct machine **machine)
{
	if (*machine)
		machine_free(*machine);
	*machine = NULL;
}

void pool_destroy_if_idle(const struct machine *machine)
{
	for (int i = 0; i < MAX_MACHINES; i++)
		if (machines[i] == machine && !has_guests(machine))
			drop_machine(&machines[i]);
}

static void drop_tainted_machines(void)
{
	for (int i = 0; tainted && i < MAX_MACHINES; i++)
		drop_machine(&machines[i]);
	tainted = false;
}

/* Returns a free element of machines[], or else one whose VM has no guests. */
static struct machine **find_place(void)
{
	struct machine **idle = NULL;

	for (struct machine **m = machines; m < machines + MAX_MACHINES; m++) {
		if (!*m)
			return m;
		if (!has_guests(*m) && (!idle || !is_full(*idle)))
			idle = m;
	}
	TEST_ASSERT(idle, "a case may have %d VMs", MAX_MACHINES);
	return idle;
}

static struct machine *add_machine(struct test_run *t)
{
	struct machine **place;

	drop_tainted_machines();
	place = find_place();
	drop_machine(place);
	nr_machines_made++;
	return *place = machine_new(t->host);
}

static bool can_serve(const struct machine *machine, bool pmu_disabled)
{
	return !is_full(machine) && machine->pmu_disabled == pmu_disabled;
}

struct machine *pool_machine(struct test_run *t, bool pmu_disabled, const struct machine *not_this,
			     bool must_be_idle)
{
	struct machine *machine;

	drop_tainted_machines();
	for (int i = 0; i < MAX_MACHINES; i++) {
		machine = machines[i];
		if (!machine || machine == not_this || !can_serve(machine, pmu_disabled) ||
		    (must_be_idle && has_guests(machine)))
			continue;
		TRACE("VMM", "reuses %s", fd_label(machine->vm->fd));
		/* A guest of this very case may have migrated away, and left its filter behind. */
		if (!has_guests(machine) || machine->filter_is_leftover)
			machine_lift_filter(machine);
		return machine;
	}
	machine = add_machine(t);
	if (pmu_disabled) {
		struct quantity error = machine_set_pmu_capability(machine, KVM_PMU_CAP_DISABLE);

		EXPECT_SETUP(t, "vmm.disable_pmu", IS_EXACTLY(error, 0),
			     "KVM_PMU_CAP_DISABLE accepted on a new VM", strerror((int)error.n));
	}
	return machine;
}

static void set_perf_capabilities(struct guest *g)
{
	uint64_t value = g->pmu.capabilities;
	bool is_accepted = vcpu_try_set_msr(g->vcpu, MSR_IA32_PERF_CAPABILITIES, value);
	struct quantity accepted;

	REPRODUCER_IF(is_accepted && value == PERF_CAP_FW_WRITES, TEST_READS_THE_PMU);
	REPRODUCER_DO("require_perf_capabilities(%#lx)", value);
	accepted = REPRODUCER_RESULT(is_accepted, "accepted",
				     "vcpu_try_set_msr(%s, MSR_IA32_PERF_CAPABILITIES, %#lx)",
				     g->vcpu_variable, value);
	EXPECT_SETUP(
		g->t, "vmm.capabilities", IS_EXACTLY(accepted, 1),
		TEXT("KVM accepts %#lx in MSR_IA32_PERF_CAPABILITIES, a part of what it offers",
		     value),
		"refused");
	REPRODUCER_ENDIF();
}

void guest_attach(struct guest *g, struct machine *machine)
{
	free(g->cpuid);
	guest_make_cpuid(g);
	g->machine = machine;
	machine->vcpus = grow_array(machine->vcpus, machine->vm->nr_vcpus, sizeof(struct vcpu *));
	g->vcpu = vcpu_new(machine->vm, (int)g->area_index, g->cpuid);
	machine->vcpus[g->vcpu->id] = g->vcpu;
	g->vcpu_variable =
		REPRODUCER_CALL("struct vcpu *", "vcpu", "vcpu_new(%s, /* area */ %u, %s)",
				machine->vm_variable, g->area_index, g->cpuid_variable);
	/* KVM's default is all that it supports, which it would refuse to restore with no PMU. */
	if (g->t->host->kvm.pmu.pdcm)
		set_perf_capabilities(g);
}

static struct guest *add_guest(struct test_run *t, const struct pmu *pmu_config,
			       struct machine *machine)
{
	struct guest *g = xcalloc(1, sizeof(*g));

	while (guests[g->area_index])
		TEST_ASSERT(++g->area_index < AREAS_PER_VM, "a case has too many guests at once");
	guests[g->area_index] = g;
	g->t = t;
	g->pmu_config = *pmu_config;
	g->account.mediated = t->host->mediated;
	/* On AMD, an RDPMC that faults does so before its intercept is checked. */
	g->account.rdpmc_faults_first = t->host->cpu.vendor == VENDOR_AMD;
	guest_attach(g, machine);
	guest_boot(g);
	return g;
}

static void end_thread(struct vcpu_thread *thread)
{
	thread->vcpu = NULL;
	sem_post(&thread->go);
	pthread_join(thread->id, NULL);
	free(thread);
}

void guest_drop(struct guest *g)
{
	guest_died |= g->dead;
	if (g->vcpu->thread)
		end_thread(g->vcpu->thread);
	vcpu_close_statistics(g->vcpu);
	free(g->cpuid);
	guests[g->area_index] = NULL;
	if (g == shared_guest)
		shared_guest = NULL;
	free(g);
}

void vmm_close_vms(void)
{
	for (int i = 0; i < AREAS_PER_VM; i++)
		if (guests[i])
			guest_drop(guests[i]);
	for (int i = 0; i < MAX_MACHINES; i++)
		drop_machine(&machines[i]);
}

struct guest *guest_new(struct test_run *t, const struct pmu *pmu_config)
{
	return add_guest(t, pmu_config, pool_machine(t, pmu_config->disabled, NULL, false));
}

static struct guest *add_threaded_guest(struct guest *beside, struct machine *machine)
{
	struct guest *g = add_guest(beside->t, &beside->pmu_config, machine);

	vcpu_give_thread(g->vcpu);
	REPRODUCER_DO("vcpu_give_thread(%s)", g->vcpu_variable);
	return g;
}

struct guest *guest_new_sibling(struct guest *g)
{
	return add_threaded_guest(g, g->machine);
}

struct guest *guest_new_neighbour(struct guest *g)
{
	return add_threaded_guest(g, pool_machine(g->t, g->pmu_config.disabled, g->machine, false));
}

struct guest *guest_new_after_capability(struct test_run *t, const uint64_t *flags,
					 struct quantity *errors, size_t count)
{
	struct machine *machine = add_machine(t);
	struct pmu pmu_config = t->pmu;

	machine->is_retired = true;
	for (size_t i = 0; i < count; i++)
		errors[i] = machine_set_pmu_capability(machine, flags[i]);
	pmu_config.disabled = machine->pmu_disabled;
	return add_guest(t, &pmu_config, machine);
}

struct guest *test_guest_on(struct test_run *t, uint64_t counters)
{
	if (shared_guest && shared_guest->t == t)
		return shared_guest;
	if (shared_guest && (shared_guest->counters_of_cases & counters))
		guest_drop(shared_guest);
	if (shared_guest)
		TRACE("VMM", "reuses %s, whose other counters earlier cases tested",
		      fd_label(shared_guest->vcpu->fd));
	else
		shared_guest = guest_new(t, &t->pmu);
	shared_guest->t = t;
	shared_guest->counters_of_cases |= counters;
	return shared_guest;
}

struct guest *test_guest(struct test_run *t)
{
	/* A case that is about no one counter may touch them all. */
	return test_guest_on(t, t->counter.bit < NR_COUNTER_BITS ? BIT64(t->counter.bit) :
								   ~UINT64_C(0));
}

void pool_finish_steps(void)
{
	for (int i = 0; i < AREAS_PER_VM; i++)
		if (guests[i] && guests[i]->t)
			guest_run(guests[i]);
}

/* Returns whether the VMs can serve another case. A guest may crash while it stops its counters. */
static bool stop_all_counters(struct test_run *t)
{
	enum status before = t->try_state->status;

	if (before != STATUS_PASS && before != STATUS_SKIP)
		return false;
	/* A reproducer starts with no VM, so the next case that is recorded must too. */
	if (reproducer_is_wanted())
		return false;
	for (int i = 0; i < AREAS_PER_VM; i++) {
		struct guest *g = guests[i];

		if (!g || !g->t)
			continue;
		guest_stop_counters(g, false);
		if (g->dead || t->try_state->status != before || guest_may_hold_lbrs(g))
			return false;
	}
	return true;
}

static void lift_msr_filter(struct machine *machine)
{
	struct kvm_msr_filter none = { .flags = KVM_MSR_FILTER_DEFAULT_ALLOW };

	if (machine->denies_an_msr)
		vm_ioctl(machine->vm->kvm_vm, KVM_X86_SET_MSR_FILTER, &none);
	machine->denies_an_msr = false;
}

void pool_end_case(struct test_run *t)
{
	bool reusable = stop_all_counters(t);

	for (int i = 0; i < AREAS_PER_VM; i++)
		if (guests[i] && !(reusable && guests[i] == shared_guest))
			guest_drop(guests[i]);
	if (shared_guest) {
		shared_guest->t = NULL;
		shared_guest->vcpu->sleeps = shared_guest->vcpu->device_accesses = 0;
	}
	for (int i = 0; i < MAX_MACHINES; i++) {
		if (!machines[i])
			continue;
		lift_msr_filter(machines[i]);
		if (reusable)
			machines[i]->filter_is_leftover = machines[i]->has_filter;
		else
			tainted = true;
	}
	nr_case_steps = 0;
}

static bool has_free_place(void)
{
	for (int i = 0; i < MAX_MACHINES; i++)
		if (!machines[i])
			return true;
	return false;
}

bool pool_prepare_for_new_thread(bool next_test_sets_filters)
{
	bool failed = tainted;

	if (shared_guest)
		guest_drop(shared_guest);
	for (int i = 0; i < MAX_MACHINES; i++) {
		struct machine *machine = machines[i];

		if (machine && machine->has_had_filter && (failed || !next_test_sets_filters))
			machine->is_retired = true;
	}
	if (guest_died || !has_free_place())
		return false;
	tainted = false;
	return true;
}
