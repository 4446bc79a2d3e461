// SPDX-License-Identifier: GPL-2.0-only
/*
 * Saves and restores a vCPU as a VMM does. The framework's own version leaves out the local APIC,
 * and exits where KVM refuses an MSR, which here is a verdict.
 */
#include "vpmu/nested.h"

#include "vm/internal.h"

#include <inttypes.h>

#include "pmu/msr_names.h"

#define APIC_ID_BYTE 0x23

struct saved_vcpu {
	struct kvm_regs regs;
	struct kvm_sregs sregs;
	struct kvm_lapic_state apic;
	struct kvm_vcpu_events events;
	struct kvm_msr_entry *msrs;
	uint32_t nr_msrs;
	struct kvm_nested_state *nested; /* only of a hypervisor */
};

/* KVM stops at the first MSR that it refuses; this returns how many came before that one. */
static uint32_t transfer_msrs(struct vcpu *vcpu, unsigned long request,
			      struct kvm_msr_entry *entries, uint32_t count)
{
	struct kvm_msrs *msrs = xcalloc(1, sizeof(*msrs) + count * sizeof(*entries));
	int done;

	msrs->nmsrs = count;
	memcpy(msrs->entries, entries, count * sizeof(*entries));
	done = ioctl(vcpu->kvm->fd, request, msrs);
	TEST_ASSERT(done >= 0, "cannot transfer the vCPU's MSRs: %s", strerror(errno));
	memcpy(entries, msrs->entries, count * sizeof(*entries));
	free(msrs);
	return done;
}

/* Leaves out what KVM lists and will not read. migrate.listed judges that. */
static void save_msrs(struct vcpu *vcpu, struct saved_vcpu *saved)
{
	const struct kvm_msr_list *list = kvm_get_msr_index_list();
	uint32_t left = list->nmsrs;

	saved->msrs = xcalloc(left, sizeof(*saved->msrs));
	for (uint32_t i = 0; i < left; i++)
		saved->msrs[i].index = list->indices[i];
	while (left) {
		struct kvm_msr_entry *next = saved->msrs + saved->nr_msrs;
		uint32_t done = transfer_msrs(vcpu, KVM_GET_MSRS, next, left);

		saved->nr_msrs += done;
		left -= done;
		if (left)
			memmove(next + done, next + done + 1, --left * sizeof(*next));
	}
}

static void fail_restore(struct guest *g, const struct kvm_msr_entry *entry)
{
	struct quantity accepted =
		RETURNED(false, "accepted", "set_msr(%s, %s, %#llx)", name_in_reproducer(g),
			 msr_symbol(entry->index).text, entry->data);

	EXPECT_SETUP(g->t, "vmm.restore", IS_EXACTLY(accepted, 1),
		     TEXT("KVM restores %#llx to %s, as it saved it", entry->data,
			  msr_name(entry->index).text),
		     "refused");
	test_failure_value(g->t, "msr", entry->index);
}

static void restore_msrs(struct guest *g, struct saved_vcpu *saved)
{
	for (uint32_t i = 0; i < saved->nr_msrs; i++) {
		i += transfer_msrs(&g->vcpu, KVM_SET_MSRS, saved->msrs + i, saved->nr_msrs - i);
		if (i < saved->nr_msrs && msr_belongs_to_pmu(saved->msrs[i].index))
			fail_restore(g, &saved->msrs[i]);
	}
}

static void save(struct vcpu *vcpu, struct saved_vcpu *saved)
{
	SCRIPT("save(%s)", vcpu->name_in_reproducer);
	/* The API requires this: the instruction that exited is not done until the next KVM_RUN. */
	vcpu_run_complete_io(vcpu->kvm);
	vcpu_regs_get(vcpu->kvm, &saved->regs);
	vcpu_sregs_get(vcpu->kvm, &saved->sregs);
	save_msrs(vcpu, saved);
	vcpu_ioctl(vcpu->kvm, KVM_GET_LAPIC, &saved->apic);
	vcpu_events_get(vcpu->kvm, &saved->events);
}

static void save_nested_state(struct vcpu *vcpu, struct saved_vcpu *saved)
{
	uint32_t size = kvm_check_cap(KVM_CAP_NESTED_STATE);

	SCRIPT("save_nested_state(%s)", vcpu->name_in_reproducer);
	saved->nested = xcalloc(1, size);
	saved->nested->size = size;
	vcpu_ioctl(vcpu->kvm, KVM_GET_NESTED_STATE, saved->nested);
}

static void restore(struct guest *g, struct saved_vcpu *saved, bool msrs_last)
{
	struct kvm_mp_state runnable = { KVM_MP_STATE_RUNNABLE };
	struct kvm_vcpu *vcpu = g->vcpu.kvm;

	SCRIPT("restore(%s, /* MSRs last */ %s)", name_in_reproducer(g),
	       msrs_last ? "true" : "false");
	vcpu_sregs_set(vcpu, &saved->sregs);
	vcpu_regs_set(vcpu, &saved->regs);
	saved->apic.regs[APIC_ID_BYTE] = (char)vcpu->id;
	vcpu_ioctl(vcpu, KVM_SET_LAPIC, &saved->apic);
	if (!msrs_last)
		restore_msrs(g, saved);
	if (saved->nested)
		vcpu_ioctl(vcpu, KVM_SET_NESTED_STATE, saved->nested);
	if (msrs_last)
		restore_msrs(g, saved);
	vcpu_events_set(vcpu, &saved->events);
	vcpu_mp_state_set(vcpu, &runnable);
}

/*
 * The old vCPU's perf events belong to this thread, and would hold hardware counters for as long
 * as its VM lives. So it runs once more, to stop them.
 */
static void shut_down_source(const struct guest *g)
{
	struct guest *source = xcalloc(1, sizeof(*source));

	*source = *g;
	TRACE("VMM", "stops the counters of %s, which the guest has left", vcpu_label(&g->vcpu));
	script_comment("The vCPU that the guest leaves must give up its hardware counters.");
	source->vcpu.name_in_reproducer =
		SCRIPT_CALL("struct vcpu *", "source", "vcpu_left_by(%s)", name_in_reproducer(g));
	/* A hypervisor cannot start anew, and need not: it stands between two lists. */
	if (!g->is_hypervisor)
		guest_boot(source);
	guest_quiesce(source, g->unfinished);
	vcpu_abandon(&source->vcpu);
	free(source);
}

void vmm_snapshot(struct guest *g)
{
	struct saved_vcpu saved = { 0 };

	guest_run(g);
	if (!g->dead)
		save(&g->vcpu, &saved);
	free(saved.msrs);
}

static void migrate(struct guest *g, bool msrs_last)
{
	struct saved_vcpu saved = { 0 };
	struct machine *source = g->vcpu.machine, *destination;

	if (!g->unfinished)
		guest_run(g);
	if (g->dead)
		return;
	save(&g->vcpu, &saved);
	if (g->is_hypervisor)
		save_nested_state(&g->vcpu, &saved);
	g->exits_accounted = min(g->exits_accounted + vcpu_new_exits(&g->vcpu), g->account.exits);

	destination = pool_machine(g->t, g->pmu_config.disabled, g->vcpu.machine, true);
	*machine_area(destination, g->slot) = *g->area;
	if (g->is_hypervisor)
		machine_copy_pages(destination, source, NESTED_PAGES, NESTED_SIZE);
	if (g->pmu.capabilities & PERF_CAP_PEBS_FORMAT)
		machine_copy_pages(destination, source, DEBUG_STORE_PAGE, DEBUG_STORE_SIZE);
	shut_down_source(g);
	/* KVM cannot save a filter; the VMM sets it again. */
	if (g->vcpu.machine->filtered && !g->vcpu.machine->filter_is_stale)
		machine_set_filter(destination, &g->vcpu.machine->filter, sizeof(struct filter));
	if (guest_may_hold_lbrs(g))
		SCRIPT("destroy_vm_of(%s)", name_in_reproducer(g));
	guest_attach(g, destination);
	if (guest_may_hold_lbrs(g))
		pool_destroy_if_idle(source);
	restore(g, &saved, msrs_last);
	free(saved.msrs);
	free(saved.nested);
}

void vmm_migrate(struct guest *g)
{
	migrate(g, false);
}

void vmm_migrate_msrs_last(struct guest *g)
{
	migrate(g, true);
}
