// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a test act as the VMM on a guest (one vCPU): read and write its MSRs, and send it INIT.
 * guest_run() first runs whatever the test has queued for that guest. A quantity is a number, here
 * a value, a truth or an errno, that a reproducer can work out again. REPRODUCER_ macros add the
 * same action to the C program that "vpmu-check reproduce" prints.
 */
#include "vm/internal.h"

#define RESET_RIP 0xfff0

struct vmm_read vmm_try_get(struct guest *g, uint32_t msr)
{
	struct msr_read read;
	const char *variable;

	guest_run(g);
	read = vcpu_try_get_msr(g->vcpu, msr);
	variable = REPRODUCER_CALL("struct msr_read", "got", "vcpu_try_get_msr(%s, %s)",
				   g->vcpu_variable, msr_symbol(msr).text);
	if (variable)
		reproducer_note_access(g, msr, 0);
	return (struct vmm_read){
		{ read.accepted, NULL, variable ? scratch_printf("%s.accepted", variable) : NULL },
		{ read.value, NULL, variable ? scratch_printf("%s.value", variable) : NULL },
	};
}

struct quantity vmm_try_set(struct guest *g, uint32_t msr, struct quantity value)
{
	guest_run(g);
	if (reproducer.is_recording)
		reproducer_note_access(g, msr, value.n);
	/* The write may start a counter, so remove any event filter that an earlier case left. */
	if (g->vm->filter_is_of_earlier_case)
		lift_event_filter(g->vm);
	return REPRODUCER_RESULT(
		vcpu_try_set_msr(g->vcpu, msr, value.n), "accepted", "vcpu_try_set_msr(%s, %s, %s)",
		g->vcpu_variable, msr_symbol(msr).text,
		value.code ? quantity_code(value) : msr_value_code(g, msr, value.n));
}

struct quantity observe_vmm_msr(struct guest *g, uint32_t msr)
{
	struct vmm_read read = vmm_try_get(g, msr);

	if (!EXPECT_SETUP(g->t, "vmm.get", IS_EXACTLY(read.accepted, 1),
			  TEXT("KVM_GET_MSRS reads %s", msr_name(msr).text), "refused"))
		test_failure_value(g->t, "msr", msr);
	return read.value;
}

const uint32_t *vmm_listed_msrs(size_t *count)
{
	const struct kvm_msr_list *list = kvm_get_msr_index_list();

	*count = list->nmsrs;
	return list->indices;
}

struct quantity observe_msr_listed(uint32_t msr)
{
	return REPRODUCER_QUANTITY(kvm_msr_is_in_save_restore_list(msr), NULL, "listed",
				   "msr_is_listed(%s)", msr_symbol(msr).text);
}

void expect_vmm_get(struct guest *g, uint32_t msr, uint64_t value, const char *why)
{
	struct quantity seen = observe_vmm_msr(g, msr);

	if (!EXPECT_THAT(g->t, "vmm.value", IS_EXACTLY(seen, value),
			 TEXT("KVM_GET_MSRS of %s gives %#lx: %s", msr_name(msr).text, value, why),
			 TEXT("%#lx", seen.n)))
		test_failure_value(g->t, "msr", msr);
}

void expect_vmm_set(struct guest *g, uint32_t msr, uint64_t value, bool accepted, const char *why)
{
	struct quantity was_accepted = vmm_try_set(g, msr, QUANTITY(value));

	if (EXPECT_THAT(g->t, "vmm.set", IS_EXACTLY(was_accepted, accepted),
			TEXT("KVM_SET_MSRS of %#lx to %s is %s: %s", value, msr_name(msr).text,
			     accepted ? "accepted" : "refused", why),
			accepted ? "refused" : "accepted"))
		return;
	test_failure_value(g->t, "msr", msr);
	test_failure_value(g->t, "written", value);
}

static const char *errno_name(int error)
{
	return error ? strerrorname_np(error) : "success";
}

void expect_errno(struct test_run *t, const char *id, struct quantity error, int expected,
		  const char *what)
{
	EXPECT_THAT(t, id, IS_EXACTLY(error, expected),
		    TEXT("%s gives %s", what, errno_name(expected)), errno_name((int)error.n));
}

void vmm_send_init(struct guest *g)
{
	struct kvm_regs regs;

	guest_run(g);
	if (g->dead)
		return;
	vcpu_send_init(g->vcpu);
	REPRODUCER_DO("vcpu_send_init(%s)", g->vcpu_variable);
	IOCTL(g->vcpu->fd, KVM_GET_REGS, &regs);
	TEST_ASSERT(regs.rip == RESET_RIP, "INIT did not reset the vCPU");
	guest_boot(g);
}
