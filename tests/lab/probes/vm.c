// SPDX-License-Identifier: GPL-2.0-only
/* Creates and runs the probes' VM; see vm.h. */
#include "vm.h"

#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define PAGE_SIZE	4096
#define PAGE_ALIGNED	__attribute__((aligned(PAGE_SIZE)))
#define PTE_ANY_ACCESS	0x7 /* present, writable, user */
#define PTE_LARGE	0x80
#define LARGE_PAGE_SIZE (2 << 20)
#define CR0_PAGED	0x80010031
#define CR4_PAE		0x20
#define EFER_LONG_MODE	0x500
#define RFLAGS_IOPL_3	0x3002
#define KERNEL_CS	8
#define INTERRUPT_GATE	0x8e00ull
#define DONE_PORT	0xe9
#define MAX_CPUID	128

extern char __executable_start[], _end[];

static uint64_t page_tables[3][512] PAGE_ALIGNED;
static uint64_t stack[2048] PAGE_ALIGNED;
static uint64_t gdt[] = { 0, 0x00af9b000000ffff /* 64-bit code */, 0x00cf93000000ffff /* data */ };
static uint64_t idt[256][2];
static struct kvm_run *run;
static int vcpu;

static int check(int result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

#define IOCTL(fd, request, argument) check(ioctl(fd, request, argument), #request)

static void map_image(int vm)
{
	struct kvm_userspace_memory_region image = {
		.guest_phys_addr = (uintptr_t)__executable_start,
		.userspace_addr = (uintptr_t)__executable_start,
		.memory_size = ((uintptr_t)_end - (uintptr_t)__executable_start + PAGE_SIZE - 1) &
			       -PAGE_SIZE,
	};

	IOCTL(vm, KVM_SET_USER_MEMORY_REGION, &image);
	page_tables[0][0] = (uintptr_t)page_tables[1] | PTE_ANY_ACCESS;
	page_tables[1][0] = (uintptr_t)page_tables[2] | PTE_ANY_ACCESS;
	for (uint64_t i = 0; i < 512; i++)
		page_tables[2][i] = i * LARGE_PAGE_SIZE | PTE_LARGE | PTE_ANY_ACCESS;
}

void vm_create(void)
{
	struct kvm_cpuid2 *cpuid = calloc(1, sizeof(*cpuid) + MAX_CPUID * sizeof(*cpuid->entries));
	int kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int vm = IOCTL(kvm, KVM_CREATE_VM, 0);

	IOCTL(vm, KVM_CREATE_IRQCHIP, 0);
	map_image(vm);
	vcpu = IOCTL(vm, KVM_CREATE_VCPU, 0);
	run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED, vcpu, 0);
	if (!cpuid || run == MAP_FAILED)
		err(EXIT_FAILURE, "no memory");

	cpuid->nent = MAX_CPUID;
	IOCTL(kvm, KVM_GET_SUPPORTED_CPUID, cpuid);
	IOCTL(vcpu, KVM_SET_CPUID2, cpuid);
	free(cpuid);
}

void vm_set_handler(int vector, void *handler)
{
	uint64_t address = (uintptr_t)handler; /* below 4 GiB */

	idt[vector][0] =
		(address & 0xffff) | KERNEL_CS << 16 | INTERRUPT_GATE << 32 | address >> 16 << 48;
}

static uint64_t access_msr(unsigned long request, uint32_t msr, uint64_t value)
{
	struct {
		struct kvm_msrs header;
		struct kvm_msr_entry entry;
	} list = { { .nmsrs = 1 }, { .index = msr, .data = value } };

	if (IOCTL(vcpu, request, &list) != 1)
		errx(EXIT_FAILURE, "KVM refuses MSR %#x", msr);
	return list.entry.data;
}

void vm_set_msr(uint32_t msr, uint64_t value)
{
	access_msr(KVM_SET_MSRS, msr, value);
}

uint64_t vm_get_msr(uint32_t msr)
{
	return access_msr(KVM_GET_MSRS, msr, 0);
}

static void enter_long_mode(int ring)
{
	struct kvm_segment flat = { .limit = ~0u, .present = 1, .dpl = ring, .s = 1, .g = 1 };
	struct kvm_sregs sregs;

	IOCTL(vcpu, KVM_GET_SREGS, &sregs);
	sregs.cs = sregs.ss = flat;
	sregs.cs.selector = KERNEL_CS | ring;
	sregs.cs.type = 0xb; /* code, readable, accessed */
	sregs.cs.l = 1;
	sregs.ss.selector = (KERNEL_CS + 8) | ring;
	sregs.ss.type = 0x3; /* data, writable, accessed */
	sregs.gdt = (struct kvm_dtable){ .base = (uintptr_t)gdt, .limit = sizeof(gdt) - 1 };
	sregs.idt = (struct kvm_dtable){ .base = (uintptr_t)idt, .limit = sizeof(idt) - 1 };
	sregs.cr0 = CR0_PAGED;
	sregs.cr3 = (uintptr_t)page_tables;
	sregs.cr4 = CR4_PAE;
	sregs.efer = EFER_LONG_MODE;
	IOCTL(vcpu, KVM_SET_SREGS, &sregs);
}

static void guest_entry(void (*function)(void))
{
	function();
	asm volatile("outb %%al, %0" : : "i"(DONE_PORT) : "memory");
}

void vm_call(void (*function)(void), int ring)
{
	struct kvm_regs regs = {
		.rip = (uintptr_t)guest_entry,
		.rdi = (uintptr_t)function,
		.rsp = (uintptr_t)stack + sizeof(stack) - sizeof(uint64_t),
		.rflags = RFLAGS_IOPL_3,
	};

	enter_long_mode(ring);
	IOCTL(vcpu, KVM_SET_REGS, &regs);
	IOCTL(vcpu, KVM_RUN, 0);
	if (run->exit_reason != KVM_EXIT_IO || run->io.port != DONE_PORT)
		errx(EXIT_FAILURE, "the guest stopped with exit reason %u", run->exit_reason);
}
