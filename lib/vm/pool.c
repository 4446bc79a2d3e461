// SPDX-License-Identifier: GPL-2.0-only
/* A VM is costly and a vCPU is not free, so a test's cases share them as far as is safe. */
#include "vm/internal.h"

#include "vm/pool.h"
#include "vpmu/vmm.h"

#define MAX_MACHINES 8
/* Creating a vCPU slows as a VM gains them, and their APIC IDs must fit in a byte. */
#define VCPUS_PER_MACHINE 64

static struct machine *machines[MAX_MACHINES];
static struct guest *guests[GUESTS_PER_MACHINE];
/* The one that test_guest() hands out again. */
static struct guest *shared_guest;
static bool spoilt;

bool pool_is_spoilt(void)
{
	return spoilt;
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
	return machine->vcpus_made >= VCPUS_PER_MACHINE;
}

static void drop_machine(struct machine **machine)
{
	if (*machine)
		machine_free(*machine);
	*machine = NULL;
}

static void drop_spoilt_machines(void)
{
	for (int i = 0; spoilt && i < MAX_MACHINES; i++)
		drop_machine(&machines[i]);
	spoilt = false;
}

/* A free place, or else that of a VM which earlier cases left idle. */
static struct machine **find_place(void)
{
	struct machine **idle = NULL;

	for (struct machine **m = machines; m < machines + MAX_MACHINES; m++) {
		if (!*m || (is_full(*m) && !has_guests(*m)))
			return m;
		if (!has_guests(*m))
			idle = m;
	}
	TEST_ASSERT(idle, "a case may have %d VMs", MAX_MACHINES);
	return idle;
}

static struct machine *add_machine(struct test_run *t)
{
	struct machine **place;

	drop_spoilt_machines();
	place = find_place();
	drop_machine(place);
	return *place = machine_new(t->host);
}

struct machine *pool_machine(struct test_run *t, bool pmu_disabled, const struct machine *not_this)
{
	struct machine *machine;
	int error;

	drop_spoilt_machines();
	for (int i = 0; i < MAX_MACHINES; i++) {
		machine = machines[i];
		if (machine && machine != not_this && !is_full(machine) &&
		    machine->pmu_disabled == pmu_disabled)
			return machine;
	}
	machine = add_machine(t);
	error = pmu_disabled ? machine_set_pmu_capability(machine, KVM_PMU_CAP_DISABLE) : 0;
	if (error)
		test_fail(t, "KVM_PMU_CAP_DISABLE accepted on a new VM", strerror(error));
	return machine;
}

void guest_attach(struct guest *g, struct machine *machine)
{
	int error;

	g->vcpu = vcpu_make(machine);
	g->area = machine_area(machine, g->slot);
	error = vcpu_describe(&g->vcpu, g->t->host, &g->shape);
	TEST_ASSERT(!error, "KVM_SET_CPUID2: %s", strerror(error));

	/* KVM's default is all that it supports, which it would refuse to restore with no PMU. */
	if (g->t->host->kvm.pmu.pdcm &&
	    !vcpu_try_set_msr(&g->vcpu, MSR_IA32_PERF_CAPABILITIES, g->pmu.capabilities))
		test_fail(g->t,
			  TEXT("KVM accepts %#lx in PERF_CAPABILITIES, a part of what it offers",
			       g->pmu.capabilities),
			  "refused");
}

static struct guest *add_guest(struct test_run *t, const struct pmu *shape, struct machine *machine)
{
	struct guest *g = xcalloc(1, sizeof(*g));

	while (guests[g->slot])
		TEST_ASSERT(++g->slot < GUESTS_PER_MACHINE, "a case has too many guests at once");
	guests[g->slot] = g;
	g->t = t;
	g->shape = *shape;
	g->pmu = pmu_clamp(shape, &t->host->kvm.pmu);
	guest_attach(g, machine);
	vcpu_boot(&g->vcpu, g->slot);
	return g;
}

static void drop_guest(struct guest *g)
{
	if (g->thread)
		vcpu_thread_free(g->thread);
	vcpu_abandon(&g->vcpu);
	guests[g->slot] = NULL;
	if (g == shared_guest)
		shared_guest = NULL;
	free(g);
}

struct guest *guest_new(struct test_run *t, const struct pmu *shape)
{
	return add_guest(t, shape, pool_machine(t, shape->disabled, NULL));
}

static struct guest *add_threaded_guest(struct guest *beside, struct machine *machine)
{
	struct guest *g = add_guest(beside->t, &beside->shape, machine);

	g->thread = vcpu_thread_new(g);
	return g;
}

struct guest *guest_new_sibling(struct guest *g)
{
	return add_threaded_guest(g, g->vcpu.machine);
}

struct guest *guest_new_neighbour(struct guest *g)
{
	return add_threaded_guest(g, pool_machine(g->t, g->shape.disabled, g->vcpu.machine));
}

struct guest *guest_new_with_capability(struct test_run *t, const uint64_t *flags, int *errors,
					size_t count)
{
	struct machine *machine = add_machine(t);
	struct pmu shape = t->pmu;

	for (size_t i = 0; i < count; i++)
		errors[i] = machine_set_pmu_capability(machine, flags[i]);
	shape.disabled = machine->pmu_disabled;
	return add_guest(t, &shape, machine);
}

struct guest *test_guest(struct test_run *t)
{
	/* A case that is about no one counter may touch them all. */
	uint64_t counters = t->counter.bit < NR_COUNTER_BITS ? BIT64(t->counter.bit) : ~UINT64_C(0);

	if (shared_guest && shared_guest->t == t)
		return shared_guest;
	if (shared_guest && (shared_guest->counters_served & counters))
		drop_guest(shared_guest);
	if (!shared_guest)
		shared_guest = guest_new(t, &t->pmu);
	shared_guest->t = t;
	shared_guest->counters_served |= counters;
	return shared_guest;
}

void pool_finish_steps(void)
{
	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++)
		if (guests[slot] && guests[slot]->t)
			guest_run(guests[slot]);
}

static void end_guest(struct guest *g, bool reusable)
{
	if (reusable && g->t)
		guest_quiesce(g, false);
	if (!reusable || g != shared_guest) {
		drop_guest(g);
		return;
	}
	g->t = NULL;
	g->sleeps = 0;
	g->device_accesses = 0;
}

void pool_end_case(bool reusable)
{
	for (int slot = 0; slot < GUESTS_PER_MACHINE; slot++)
		if (guests[slot])
			end_guest(guests[slot], reusable);
	for (int i = 0; i < MAX_MACHINES; i++) {
		if (machines[i] && !reusable)
			spoilt = true;
		else if (machines[i] && !spoilt)
			machine_lift_filter(machines[i]);
	}
}
