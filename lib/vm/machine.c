// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds a VM from the framework's parts. Its vm_create() would load the whole binary, where the
 * guest needs a page or two, and its descriptor tables have no ring 3.
 */
#include "vm/machine.h"

#include <numa.h>
#include <numaif.h>

#include "case/script.h"
#include "host/limits.h"
#include "util/array.h"
#include "vm/ioctl_trace.h"

/* The framework puts page tables at a fixed address. Few pages below it are ever touched. */
#define MEMORY_PAGES  (KVM_GUEST_PAGE_TABLE_MIN_PADDR / 4096 + 16)
#define MEMORY_SLOT   0
#define FIRST_ADDRESS 0x10000
#define IOAPIC_PINS   24

#define DESCRIPTOR_CODE64      UINT64_C(0x00af9b000000ffff)
#define DESCRIPTOR_DATA	       UINT64_C(0x00cf93000000ffff)
#define DESCRIPTOR_LEVEL_SHIFT 45

#define GATE_INTERRUPT 0xe
#define GATE_TRAP      0xf /* leaves interrupts enabled */

#define ENTRY_PRESENT  BIT64(0)
#define ENTRY_USER     BIT64(2)
#define ENTRY_ACCESSED BIT64(5)
#define ENTRY_DIRTY    BIT64(6)
#define TABLE_ENTRIES  512

static unsigned int nr_made;

unsigned int machines_made(void)
{
	return nr_made;
}

uint64_t machine_code_address(const struct machine *machine, const char *code)
{
	return machine->code + (code - __start_guest_text);
}

uint64_t machine_area_address(const struct machine *machine, unsigned int slot)
{
	return machine->areas + slot * sizeof(struct area);
}

struct area *machine_area(const struct machine *machine, unsigned int slot)
{
	return addr_gva2hva(machine->vm, machine_area_address(machine, slot));
}

void machine_copy_pages(struct machine *to, const struct machine *from, uint64_t address,
			size_t size)
{
	memcpy(addr_gpa2hva(to->vm, address), addr_gpa2hva(from->vm, address), size);
}

static uint64_t allocate(struct machine *machine, size_t size)
{
	return vm_alloc(machine->vm, size, FIRST_ADDRESS);
}

static void load_code(struct machine *machine)
{
	size_t size = __stop_guest_text - __start_guest_text;

	machine->code = allocate(machine, size);
	memcpy(addr_gva2hva(machine->vm, machine->code), __start_guest_text, size);
}

static void build_gdt(struct machine *machine)
{
	uint64_t *gdt;

	machine->vm->arch.gdt = allocate(machine, PAGE_SIZE);
	gdt = addr_gva2hva(machine->vm, machine->vm->arch.gdt);
	for (uint64_t level = 0; level <= USER_LEVEL; level++) {
		uint64_t privilege = level << DESCRIPTOR_LEVEL_SHIFT;

		gdt[SEGMENT_CODE(level) / sizeof(*gdt)] = DESCRIPTOR_CODE64 | privilege;
		gdt[SEGMENT_DATA(level) / sizeof(*gdt)] = DESCRIPTOR_DATA | privilege;
	}
}

static struct idt_entry gate(const struct machine *machine, const char *handler, int type, int dpl)
{
	uint64_t address = machine_code_address(machine, handler);

	return (struct idt_entry){ .offset0 = address,
				   .offset1 = address >> 16,
				   .offset2 = address >> 32,
				   .selector = SEGMENT_KERNEL_CODE,
				   .type = type,
				   .dpl = dpl,
				   .p = 1 };
}

static void build_idt(struct machine *machine)
{
	struct idt_entry *idt;

	machine->vm->arch.idt = allocate(machine, PAGE_SIZE);
	idt = addr_gva2hva(machine->vm, machine->vm->arch.idt);
	for (int vector = 0; vector < NR_EXCEPTIONS; vector++)
		idt[vector] = gate(machine, guest_fault_stubs + vector * FAULT_STUB_SIZE,
				   GATE_INTERRUPT, 0);
	idt[DB_VECTOR] = gate(machine, guest_step_handler, GATE_INTERRUPT, 0);
	idt[DB_VECTOR].ist = 1;
	idt[NMI_VECTOR] = gate(machine, guest_nmi_handler, GATE_INTERRUPT, 0);
	idt[VECTOR_PMI] = gate(machine, guest_pmi_handler, GATE_INTERRUPT, 0);
	idt[VECTOR_TO_KERNEL] = gate(machine, guest_to_kernel_handler, GATE_TRAP, 3);
}

/*
 * Where the CPU has 57-bit addresses, the framework of Linux 6.19 builds five levels. Guests use
 * four on every host, and all that they map is under the first entry of the fifth.
 */
uint64_t machine_cr3(const struct machine *machine)
{
	struct kvm_vm *vm = machine->vm;
	const uint64_t *top = addr_gpa2hva(vm, vm->VM_PGD);

	return vm->va_bits > 48 ? PTE_GET_PA(top[0]) : vm->VM_PGD;
}

/* Ring 3 may use every page, and the SDM wants those of the DS area accessed and dirty. */
static void set_entry_flags(struct kvm_vm *vm, uint64_t table_address, int level)
{
	uint64_t *table = addr_gpa2hva(vm, table_address);

	for (uint64_t *entry = table; entry < table + TABLE_ENTRIES; entry++) {
		if (!(*entry & ENTRY_PRESENT))
			continue;
		*entry |= ENTRY_USER | ENTRY_ACCESSED;
		if (level > PG_LEVEL_4K)
			set_entry_flags(vm, PTE_GET_PA(*entry), level - 1);
		else
			*entry |= ENTRY_DIRTY;
	}
}

void machine_map(struct machine *machine, uint64_t address, size_t size)
{
	virt_map(machine->vm, address, address, size / PAGE_SIZE);
	set_entry_flags(machine->vm, machine_cr3(machine), PG_LEVEL_512G);
}

struct machine *machine_new(const struct host *host)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));

	framework_init(host->cpu.vendor == VENDOR_INTEL);
	machine->vm = vm_create_barebones();
	machine->number = ++nr_made;
	machine->name_in_reproducer = SCRIPT_CALL("struct vm *", "vm", "vm_create()");
	ioctl_trace_name(machine->vm->fd, machine->number, -1);

	/* PMIs need KVM's local APIC, but nothing needs its PIC or I/O APIC. */
	vm_enable_cap(machine->vm, KVM_CAP_SPLIT_IRQCHIP, IOAPIC_PINS);
	vm_userspace_mem_region_add(machine->vm, VM_MEM_SRC_ANONYMOUS, 0, MEMORY_SLOT, MEMORY_PAGES,
				    0);
	load_code(machine);
	build_gdt(machine);
	build_idt(machine);
	machine->areas = allocate(machine, GUESTS_PER_MACHINE * sizeof(struct area));
	virt_map(machine->vm, MMIO_DEVICE, MMIO_DEVICE, 1);
	virt_map(machine->vm, NESTED_PAGES, NESTED_PAGES, NESTED_SIZE / PAGE_SIZE);
	virt_map(machine->vm, DEBUG_STORE_PAGE, DEBUG_STORE_PAGE, DEBUG_STORE_SIZE / PAGE_SIZE);
	set_entry_flags(machine->vm, machine_cr3(machine), PG_LEVEL_512G);
	return machine;
}

static size_t kvm_run_size(const struct machine *machine)
{
	static int size;

	if (size <= 0)
		size = __kvm_ioctl(machine->vm->kvm_fd, KVM_GET_VCPU_MMAP_SIZE, NULL);
	return size;
}

/* The framework's own opens /dev/kvm three times or more for each vCPU. */
struct kvm_vcpu *machine_add_vcpu(struct machine *machine)
{
	struct kvm_vcpu *vcpu = xcalloc(1, sizeof(*vcpu));

	vcpu->vm = machine->vm;
	vcpu->id = machine->vcpus_made;
	vcpu->fd = ioctl(machine->vm->fd, KVM_CREATE_VCPU, (unsigned long)vcpu->id);
	TEST_ASSERT(vcpu->fd >= 0, KVM_IOCTL_ERROR(KVM_CREATE_VCPU, vcpu->fd));
	vcpu->run =
		mmap(NULL, kvm_run_size(machine), PROT_READ | PROT_WRITE, MAP_SHARED, vcpu->fd, 0);
	if (vcpu->run == MAP_FAILED)
		give_up_for_lack("cannot map a vCPU", errno);
	machine->vcpus = grow_array(machine->vcpus, machine->vcpus_made, sizeof(struct kvm_vcpu *));
	return machine->vcpus[machine->vcpus_made++] = vcpu;
}

void machine_free(struct machine *machine)
{
	for (unsigned int i = 0; i < machine->vcpus_made; i++) {
		struct kvm_vcpu *vcpu = machine->vcpus[i];

		munmap(vcpu->run, kvm_run_size(machine));
		close(vcpu->fd);
		free(vcpu->cpuid);
		free(vcpu);
	}
	free(machine->vcpus);
	kvm_vm_free(machine->vm);
	free(machine);
}

struct quantity machine_set_pmu_capability(struct machine *machine, uint64_t flags)
{
	int error = __vm_enable_cap(machine->vm, KVM_CAP_PMU_CAPABILITY, flags) ? errno : 0;

	if (!error)
		machine->pmu_disabled = flags & KVM_PMU_CAP_DISABLE;
	return RETURNED(error, "error", "enable_cap(%s, KVM_CAP_PMU_CAPABILITY, %#lx)",
			machine->name_in_reproducer, flags);
}

bool machine_move_memory(struct machine *machine, int node)
{
	char *memory = addr_gpa2hva(machine->vm, 0);
	int nodes[MEMORY_PAGES], results[MEMORY_PAGES];
	void *pages[MEMORY_PAGES];

	for (int i = 0; i < MEMORY_PAGES; i++) {
		pages[i] = memory + i * PAGE_SIZE;
		nodes[i] = node;
	}
	/* A positive result counts the pages that stayed. */
	return numa_move_pages(0, MEMORY_PAGES, pages, nodes, results, MPOL_MF_MOVE) == 0;
}
