// SPDX-License-Identifier: GPL-2.0-only
#include "vm/vcpu.h"

#include "case/scratch.h"
#include "case/script.h"
#include "pmu/msr_names.h"
#include "vm/ioctl_trace.h"

#define APIC_BASE_X2APIC BITS(11, 10)

#define TYPE_DATA     0x3
#define TYPE_CODE     0xb
#define TYPE_BUSY_TSS 0xb

static off_t find_statistic(int stats_fd, const char *name)
{
	struct kvm_stats_header header;
	struct kvm_stats_desc *all;
	off_t offset = 0;

	read_stats_header(stats_fd, &header);
	all = read_stats_descriptors(stats_fd, &header);
	for (uint32_t i = 0; i < header.num_desc; i++) {
		const struct kvm_stats_desc *one = get_stats_descriptor(all, (int)i, &header);

		if (!strcmp(one->name, name))
			offset = header.data_offset + one->offset;
	}
	free(all);
	TEST_ASSERT(offset, "KVM keeps no statistic named %s", name);
	return offset;
}

/* @offset remembers where the statistic is, which is the same for every vCPU. */
static uint64_t read_statistic(const struct vcpu *vcpu, const char *name, off_t *offset)
{
	uint64_t value;
	ssize_t size;

	if (!*offset)
		*offset = find_statistic(vcpu->stats_fd, name);
	size = pread(vcpu->stats_fd, &value, sizeof(value), *offset);
	TEST_ASSERT(size == sizeof(value), "cannot read the vCPU's statistics");
	return value;
}

uint64_t vcpu_new_exits(struct vcpu *vcpu)
{
	static off_t offset;
	uint64_t before = vcpu->exits;

	vcpu->exits = read_statistic(vcpu, "exits", &offset);
	return vcpu->exits - before;
}

uint64_t vcpu_interrupt_exits(const struct vcpu *vcpu)
{
	static off_t offset;

	return read_statistic(vcpu, "irq_exits", &offset);
}

int vcpu_tsc_khz(const struct vcpu *vcpu)
{
	int khz = __vcpu_ioctl(vcpu->kvm, KVM_GET_TSC_KHZ, NULL);

	TEST_ASSERT(khz > 0, "KVM does not know the TSC's rate");
	return khz;
}

uint64_t vcpu_time_asleep(const struct vcpu *vcpu)
{
	static off_t offset;

	return read_statistic(vcpu, "halt_wait_ns", &offset);
}

struct vcpu vcpu_make(struct machine *machine)
{
	struct kvm_vcpu *kvm = machine_add_vcpu(machine);

	ioctl_trace_name(kvm->fd, machine->number, (int)kvm->id);
	return (struct vcpu){ .machine = machine, .kvm = kvm, .stats_fd = vcpu_get_stats_fd(kvm) };
}

const char *vcpu_label(const struct vcpu *vcpu)
{
	return ioctl_trace_label(vcpu->kvm->fd);
}

void vcpu_abandon(struct vcpu *vcpu)
{
	close(vcpu->stats_fd);
}

static struct kvm_segment flat_segment(uint16_t selector, uint8_t type)
{
	return (struct kvm_segment){ .limit = UINT32_MAX,
				     .selector = selector,
				     .type = type,
				     .present = 1,
				     .dpl = selector & 3,
				     .s = 1,
				     .l = type == TYPE_CODE,
				     .db = type != TYPE_CODE,
				     .g = 1 };
}

static void enter_long_mode(struct vcpu *vcpu, uint64_t task_state)
{
	const struct kvm_vm *vm = vcpu->machine->vm;
	struct kvm_sregs sregs;

	vcpu_sregs_get(vcpu->kvm, &sregs);
	sregs.cr0 = GUEST_CR0_BITS;
	sregs.cr3 = machine_cr3(vcpu->machine);
	sregs.cr4 = GUEST_CR4_BITS;
	sregs.efer = EFER_LME | EFER_LMA;
	sregs.apic_base |= APIC_BASE_X2APIC;
	sregs.gdt = (struct kvm_dtable){ .base = vm->arch.gdt, .limit = PAGE_SIZE - 1 };
	sregs.idt = (struct kvm_dtable){ .base = vm->arch.idt, .limit = PAGE_SIZE - 1 };
	sregs.cs = flat_segment(SEGMENT_KERNEL_CODE, TYPE_CODE);
	sregs.ss = flat_segment(SEGMENT_KERNEL_DATA, TYPE_DATA);
	sregs.ds = sregs.es = sregs.fs = sregs.gs = flat_segment(SEGMENT_USER_DATA, TYPE_DATA);
	sregs.ldt = (struct kvm_segment){ .unusable = 1 };
	sregs.tr = (struct kvm_segment){ .base = task_state,
					 .limit = sizeof(struct task_state) - 1,
					 .selector = SEGMENT_TSS,
					 .type = TYPE_BUSY_TSS,
					 .present = 1 };
	vcpu_sregs_set(vcpu->kvm, &sregs);
}

void vcpu_boot(struct vcpu *vcpu, unsigned int slot)
{
	uint64_t base = machine_area_address(vcpu->machine, slot);
	struct area *area = machine_area(vcpu->machine, slot);
	struct kvm_mp_state runnable = { KVM_MP_STATE_RUNNABLE };
	struct kvm_regs regs = {
		.rip = machine_code_address(vcpu->machine, guest_dispatch),
		.rsp = base + offsetof(struct area, stack) + sizeof(area->stack),
		/* Seeds op_coin_flip. A real predictor would learn a sequence that came again. */
		.r9 = rdtsc(),
		.r14 = base,
		.r15 = base + offsetof(struct area, steps),
		.rflags = GUEST_FLAGS,
	};

	area->pmi = (struct pmi_area){ 0 };
	area->task_state.ring0_stack =
		base + offsetof(struct area, ring0_stack) + sizeof(area->ring0_stack);
	area->task_state.debug_stack =
		base + offsetof(struct area, debug_frame) + sizeof(area->debug_frame);
	area->debug_frame.rip = 0;
	enter_long_mode(vcpu, base + offsetof(struct area, task_state));
	vcpu_regs_set(vcpu->kvm, &regs);
	vcpu_mp_state_set(vcpu->kvm, &runnable);
	SCRIPT("boot(%s)", vcpu->name_in_reproducer);
}

static bool access_msr(struct vcpu *vcpu, unsigned long request, uint32_t msr, uint64_t *value)
{
	struct {
		struct kvm_msrs header;
		struct kvm_msr_entry entry;
	} one = { .header.nmsrs = 1, .entry = { .index = msr, .data = *value } };
	bool accepted = ioctl(vcpu->kvm->fd, request, &one) == 1;

	*value = one.entry.data;
	return accepted;
}

struct vmm_read vcpu_try_get_msr(struct vcpu *vcpu, uint32_t msr)
{
	uint64_t value = 0;
	bool accepted = access_msr(vcpu, KVM_GET_MSRS, msr, &value);
	const char *read = SCRIPT_CALL("struct msr_read", "read", "get_msr(%s, %s)",
				       vcpu->name_in_reproducer, msr_symbol(msr).text);

	return (struct vmm_read){
		{ accepted, NULL, read ? scratch_printf("%s.accepted", read) : NULL },
		{ value, NULL, read ? scratch_printf("%s.value", read) : NULL },
	};
}

struct quantity vcpu_try_set_msr(struct vcpu *vcpu, uint32_t msr, struct quantity value)
{
	bool accepted = access_msr(vcpu, KVM_SET_MSRS, msr, &(uint64_t){ value.n });
	char bits[TEXT_SIZE];

	return RETURNED(accepted, "accepted", "set_msr(%s, %s, %s)", vcpu->name_in_reproducer,
			msr_symbol(msr).text,
			value.code ? quantity_code(value) : msr_value_symbols(bits, msr, value.n));
}
