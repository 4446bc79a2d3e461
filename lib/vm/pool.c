// SPDX-License-Identifier: GPL-2.0-only
/*
 * A VM is costly and a vCPU is not free, so cases share them as far as is safe. Nearly all of a PMU
 * is the vCPU's, and no vCPU outlives a test or a failure. The VM has only the event filter and
 * KVM_CAP_PMU_CAPABILITY, so one on which a test has used those is kept from the other tests.
 */
#include "vm/internal.h"

#include "vm/pool.h"

/* Every vCPU of them is an open file, and the usual limit is 1,024. */
#define MAX_MACHINES 16
/* Creating a vCPU slows as a VM gains them, and their APIC IDs must fit in a byte. */
#define VCPUS_PER_MACHINE 48

static struct machine *machines[MAX_MACHINES];
static struct guest *guests[GUESTS_PER_MACHINE];
/* The one that test_guest() hands out again. */
static struct guest *shared_guest;
static bool tainted, guest_died;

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
	return machines_made();
}

static bool has_guests(const struct machine *machine)
{
	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++)
		if (guests[slot] && guests[slot]->vcpu.machine == machine)
			return true;
	return false;
}

static bool is_full(const struct machine *machine)
{
	return machine->is_retired || machine->vcpus_made >= VCPUS_PER_MACHINE;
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

/* A free place, or else that of a VM which earlier cases left idle. */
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
	return *place = machine_new(t->host);
}

static bool can_serve(const struct machine *machine, bool pmu_disabled)
{
	return !is_full(machine) && machine->pmu_disabled == pmu_disabled;
}

struct machine *pool_machine(struct test_run *t, bool pmu_disabled, const struct machine *not_this,
			     bool for_itself)
{
	struct machine *machine;

	drop_tainted_machines();
	for (int i = 0; i < MAX_MACHINES; i++) {
		machine = machines[i];
		if (!machine || machine == not_this || !can_serve(machine, pmu_disabled) ||
		    (for_itself && has_guests(machine)))
			continue;
		TRACE("VMM", "takes vm%u, which it has already", machine->number);
		/* A guest of this very case may have migrated away, and left its filter behind. */
		if (!has_guests(machine) || machine->filter_is_stale)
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

void guest_attach(struct guest *g, struct machine *machine)
{
	const char *name = name_in_reproducer(g);
	struct quantity accepted;
	int error;

	g->vcpu = vcpu_make(machine);
	g->area = machine_area(machine, g->slot);
	if (name)
		SCRIPT("vcpu_recreate(%s, %s)", name, machine->name_in_reproducer);
	g->vcpu.name_in_reproducer =
		name  ?:
			SCRIPT_CALL("struct vcpu *", "vcpu", "vcpu_create(%s, %u)",
				    machine->name_in_reproducer, g->slot);
	error = (int)vcpu_describe(&g->vcpu, g->t->host, &g->pmu_config).n;
	TEST_ASSERT(!error, "KVM_SET_CPUID2: %s", strerror(error));
	script.counters_described |= pmu_counter_mask(&g->pmu);
	script.capabilities |= g->pmu.capabilities;

	/* KVM's default is all that it supports, which it would refuse to restore with no PMU. */
	if (!g->t->host->kvm.pmu.pdcm)
		return;
	accepted = vcpu_try_set_msr(&g->vcpu, MSR_IA32_PERF_CAPABILITIES,
				    QUANTITY(g->pmu.capabilities));
	EXPECT_SETUP(
		g->t, "vmm.capabilities", IS_EXACTLY(accepted, 1),
		TEXT("KVM accepts %#lx in MSR_IA32_PERF_CAPABILITIES, a part of what it offers",
		     g->pmu.capabilities),
		"refused");
}

static struct guest *add_guest(struct test_run *t, const struct pmu *pmu_config,
			       struct machine *machine)
{
	struct guest *g = xcalloc(1, sizeof(*g));

	while (guests[g->slot])
		TEST_ASSERT(++g->slot < GUESTS_PER_MACHINE, "a case has too many guests at once");
	guests[g->slot] = g;
	g->t = t;
	g->pmu_config = *pmu_config;
	g->pmu = pmu_clamp(pmu_config, &t->host->kvm.pmu);
	g->account.mediated = t->host->mediated;
	g->account.rdpmc_faults_first = t->host->cpu.vendor == VENDOR_AMD;
	guest_attach(g, machine);
	guest_boot(g);
	return g;
}

void guest_drop(struct guest *g)
{
	guest_died |= g->dead;
	if (g->thread)
		vcpu_thread_free(g->thread);
	vcpu_abandon(&g->vcpu);
	guests[g->slot] = NULL;
	if (g == shared_guest)
		shared_guest = NULL;
	free(g);
}

void vmm_close_vms(void)
{
	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++)
		if (guests[slot])
			guest_drop(guests[slot]);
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

	g->thread = vcpu_thread_new();
	SCRIPT("give_own_thread(%s)", name_in_reproducer(g));
	return g;
}

struct guest *guest_new_sibling(struct guest *g)
{
	return add_threaded_guest(g, g->vcpu.machine);
}

struct guest *guest_new_neighbour(struct guest *g)
{
	return add_threaded_guest(
		g, pool_machine(g->t, g->pmu_config.disabled, g->vcpu.machine, false));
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
	if (shared_guest && (shared_guest->counters_served & counters))
		guest_drop(shared_guest);
	if (shared_guest)
		TRACE("VMM", "goes on with %s, on whose other counters earlier cases ran",
		      vcpu_label(&shared_guest->vcpu));
	else
		shared_guest = guest_new(t, &t->pmu);
	shared_guest->t = t;
	shared_guest->counters_served |= counters;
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
	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++)
		if (guests[slot] && guests[slot]->t)
			guest_run(guests[slot]);
}

/* Returns whether the VMs can serve another case. A guest may die even in this. */
static bool quiesce_guests(struct test_run *t)
{
	enum status before = t->try_state->status;

	if (before != STATUS_PASS && before != STATUS_SKIP)
		return false;
	/* A reproducer makes its own VMs, so the next script must start with none too. */
	if (reproducer_is_wanted())
		return false;
	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++) {
		struct guest *g = guests[slot];

		if (!g || !g->t)
			continue;
		guest_quiesce(g, false);
		if (g->dead || t->try_state->status != before || guest_may_hold_lbrs(g))
			return false;
	}
	return true;
}

void pool_end_case(struct test_run *t)
{
	bool reusable = quiesce_guests(t);

	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++)
		if (guests[slot] && !(reusable && guests[slot] == shared_guest))
			guest_drop(guests[slot]);
	if (shared_guest) {
		shared_guest->t = NULL;
		shared_guest->sleeps = shared_guest->device_accesses = 0;
	}
	for (int i = 0; i < MAX_MACHINES; i++) {
		if (!machines[i])
			continue;
		machine_lift_msr_filter(machines[i]);
		if (reusable)
			machines[i]->filter_is_stale = machines[i]->filtered;
		else
			tainted = true;
	}
	nr_live_steps = 0;
}

static bool has_free_place(void)
{
	for (int i = 0; i < MAX_MACHINES; i++)
		if (!machines[i])
			return true;
	return false;
}

bool pool_change_thread(bool next_test_filters)
{
	bool failed = tainted;

	if (shared_guest)
		guest_drop(shared_guest);
	for (int i = 0; i < MAX_MACHINES; i++) {
		struct machine *machine = machines[i];

		if (machine && machine->has_had_filter && (failed || !next_test_filters))
			machine->is_retired = true;
	}
	if (guest_died || !has_free_place())
		return false;
	tainted = false;
	return true;
}
