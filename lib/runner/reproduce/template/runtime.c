// SPDX-License-Identifier: GPL-2.0-only
/*
 * The part that every reproducer shares. It is never linked into the suite, which copies its text:
 * all after this comment, less the functions and macros that the case does not use. It mirrors
 * lib/vm with nothing but libc, and has one paragraph for each definition.
 */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef KVM_CAP_PMU_CAPABILITY
#define KVM_CAP_PMU_CAPABILITY 212
#endif

#include "runner/reproduce/template/constants.h"

enum {
	EXIT_NO_BUG = 0,
	EXIT_BUG = 1,
	EXIT_CANNOT_TELL = 4
};

/* The guest's memory, which is mapped one to one and open to ring 3. */
#define PAGE_TABLES_ADDRESS 0x1000
#define GDT_ADDRESS	    0x10000
#define IDT_ADDRESS	    0x11000
#define CODE_ADDRESS	    0x12000
#define AREA_ADDRESS(slot)  (0x100000 + (slot) * sizeof(struct area))
#define MEMORY_SIZE	    0x200000

#define MAX_CPUID_ENTRIES 256
#define MAX_MSRS	  512
#define MESSAGE_SIZE	  2048

/*
 * A guest runs a list of steps and nothing else, so what it retires is known exactly. A step
 * repeats an op, which is a few instructions. R15 points to the step, and R14 to the area.
 */
struct step {
	uint64_t code, iterations, rax, rcx, rdx;
	uint64_t fault; /* the vector plus one, or 0 */
};

/* A vCPU's own memory. */
struct area {
	uint64_t vectors, nmis; /* PMIs so far, by how they came */
	uint64_t nr_handler_writes;
	struct {
		uint64_t msr, value;
	} handler_writes[MAX_HANDLER_WRITES];
	_Alignas(AREA_SCRATCH) uint8_t scratch[SCRATCH_SIZE];
	uint32_t pmi_iterations_left[STORM_PMIS + 1];
	uint16_t pmi_step[STORM_PMIS + 1];
	struct __attribute__((packed)) {
		uint32_t reserved;
		uint64_t rsp0, unused[3], ist1;
		uint8_t rest[60];
	} tss;
	_Alignas(16) uint8_t ring0_stack[512], debug_stack[472];
	uint64_t debug_frame[5];
	uint8_t stack[1024];
	_Alignas(AREA_STEPS) uint8_t steps[MAX_STEPS * STEP_SIZE + ODD_LIST_OFFSET];
};

struct outcome {
	bool may_succeed, may_fault;
	unsigned int vector;
	uint64_t value, mask; /* on success, EDX:EAX & mask == value */
};

/* The VMM's record of a step. */
struct record {
	struct step step;
	uint64_t number;
	bool reads_register;
	struct outcome outcome;
	const char *expected;
};

/* What the steps do not foretell, and a count may therefore have to allow for. */
struct noise {
	uint64_t extra_exits, missing_exits, pmis, handler_writes, ticks;
};

struct vm {
	int fd, nr_vcpus;
	uint8_t *memory;
};

struct vcpu_thread {
	sem_t go, done;
	struct vcpu *vcpu;
};

struct vcpu {
	struct vm *vm;
	int fd, stats_fd, id, slot;
	struct kvm_run *run;
	struct area *area;
	struct kvm_cpuid2 *cpuid;
	struct vcpu_thread *thread;
	struct saved_vcpu *saved;
	struct record *list[MAX_STEPS]; /* from 1 */
	uint64_t nr_steps, steps_before, exits, planned_exits;
	bool has_cpuid, odd_list, halts, stop_at_device, unfinished, may_single_step;
	int run_error;
	struct noise noise;
	uint64_t sleeps, device_accesses, pmis_seen, first_pmi_step, first_pmi_iterations;
};

extern const char __start_guest_text[], __stop_guest_text[], guest_dispatch[], guest_fault_stubs[];
extern const char guest_step_handler[], guest_nmi_handler[], guest_pmi_handler[];
extern const char guest_to_kernel_handler[], op_yield[] __asm__("op_yield_code");
static int kvm;
static char *message; /* shared with the process that makes a try */

static _Noreturn void cannot_tell(const char *why)
{
	printf("cannot tell: %s\n", why);
	exit(EXIT_CANNOT_TELL);
}

static int must(long result, const char *what)
{
	if (result >= 0)
		return (int)result;
	printf("cannot tell: %s: %s\n", what, strerror(errno));
	exit(EXIT_CANNOT_TELL);
}

#define IOCTL(fd, request, arg) must(ioctl(fd, request, arg), #request)

static _Noreturn __attribute__((format(printf, 2, 3))) void fail(const char *expected,
								 const char *observed, ...)
{
	int used = snprintf(message, MESSAGE_SIZE, "expected: %.1000s\nobserved: ", expected);
	va_list args;

	va_start(args, observed);
	vsnprintf(message + used, MESSAGE_SIZE - used, observed, args);
	exit(EXIT_BUG);
}

static void expect_range(bool inside, int64_t value, int64_t min, int64_t max, const char *name,
			 const char *expected)
{
	if ((value >= min && value <= max) == inside)
		return;
	if (min == max)
		fail(expected, "%s is %ld (%#lx), and must%s be %ld", name, value, value,
		     inside ? "" : " not", min);
	if (max == INT64_MAX)
		fail(expected, "%s is %ld, and must be at least %ld", name, value, min);
	fail(expected, "%s is %ld, and must%s be from %ld to %ld", name, value,
	     inside ? "" : " not", min, max);
}

#define EXPECT_EQUAL(value, n, expected) expect_range(true, value, n, n, #value, expected)

#define EXPECT_BETWEEN(value, min, max, expected) \
	expect_range(true, value, min, max, #value, expected)

#define EXPECT_OUTSIDE(value, min, max, expected) \
	expect_range(false, value, min, max, #value, expected)

static bool parameter_is_on(const char *module, const char *name)
{
	char path[100], value = 'N';
	int fd;

	snprintf(path, sizeof(path), "/sys/module/%s/parameters/%s", module, name);
	fd = open(path, O_RDONLY);
	if (fd >= 0 && read(fd, &value, 1) >= 0)
		close(fd);
	return value != 'N' && value != '0';
}

/* There a WRMSR that starts or stops a counter need not exit, and may count or not. */
static bool pmu_is_mediated(void)
{
	return parameter_is_on("kvm_intel", "enable_mediated_pmu") ||
	       parameter_is_on("kvm_amd", "enable_mediated_pmu");
}

static void require_mediated(bool mediated)
{
	if (pmu_is_mediated() != mediated)
		cannot_tell(mediated ? "the case needs enable_mediated_pmu=1" :
				       "the case needs enable_mediated_pmu=0");
}

static void require_nested(void)
{
	if (ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_NESTED_STATE) <= 0)
		cannot_tell("the case needs nested=1 in kvm_intel or kvm_amd");
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static struct kvm_cpuid2 *get_supported_cpuid(void)
{
	struct kvm_cpuid2 *table =
		calloc(1, sizeof(*table) + MAX_CPUID_ENTRIES * sizeof(table->entries[0]));

	table->nent = MAX_CPUID_ENTRIES;
	IOCTL(kvm, KVM_GET_SUPPORTED_CPUID, table);
	return table;
}

/* Adds the entry if there is none. */
static struct kvm_cpuid_entry2 *find_entry(struct kvm_cpuid2 *table, uint32_t function)
{
	for (uint32_t i = 0; i < table->nent; i++)
		if (table->entries[i].function == function && !table->entries[i].index)
			return &table->entries[i];
	table->entries[table->nent] = (struct kvm_cpuid_entry2){ .function = function };
	return &table->entries[table->nent++];
}

static struct kvm_cpuid_entry2 supported_cpuid(uint32_t function)
{
	return *find_entry(get_supported_cpuid(), function);
}

static void require_intel_pmu(unsigned int version, unsigned int nr_gp, unsigned int nr_fixed,
			      unsigned int width)
{
	struct kvm_cpuid_entry2 leaf = supported_cpuid(0xa);

	if (!(leaf.eax & 0xff))
		cannot_tell("KVM offers guests no Intel PMU here");
	if ((leaf.eax & 0xff) < version || (leaf.eax >> 8 & 0xff) < nr_gp ||
	    (leaf.edx & 0x1f) < nr_fixed || (leaf.eax >> 16 & 0xff) < width)
		cannot_tell("KVM's PMU is smaller here than the case needs; see main()");
}

static void require_amd_pmu(bool perfmon_v2, bool core_extension, unsigned int nr_counters)
{
	struct kvm_cpuid_entry2 leaf = supported_cpuid(0x80000022);
	bool has_core = supported_cpuid(0x80000001).ecx & EXTENDED_ECX_PERFCTR_CORE;
	unsigned int offered = leaf.eax & 1 ? leaf.ebx & 0xf : has_core ? 6 : 4;

	if (supported_cpuid(0).ebx == signature_INTEL_ebx ||
	    ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY) <= 0)
		cannot_tell("KVM offers guests no AMD PMU here");
	if ((perfmon_v2 && !(leaf.eax & 1)) || (core_extension && !has_core) ||
	    offered < nr_counters)
		cannot_tell("KVM's PMU is smaller here than the case needs; see main()");
}

/* On a hybrid CPU it is a bug to offer one. */
static void require_no_pmu(bool is_intel)
{
	unsigned int eax, ebx, ecx, edx = 0;

	if ((supported_cpuid(0).ebx == signature_INTEL_ebx) != is_intel)
		cannot_tell("the case was recorded on the other vendor's CPU");
	__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
	if (ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY) > 0 && !(edx >> 15 & 1))
		cannot_tell("guests can have a PMU here; load kvm with enable_pmu=0");
}

struct msr_read {
	bool accepted;
	uint64_t value;
};

static struct msr_read access_msr(int fd, unsigned long request, uint32_t msr, uint64_t value)
{
	struct kvm_msrs *one = calloc(1, sizeof(*one) + sizeof(one->entries[0]));
	struct msr_read result;

	one->nmsrs = 1;
	one->entries[0] = (struct kvm_msr_entry){ .index = msr, .data = value };
	result.accepted = ioctl(fd, request, one) == 1;
	result.value = one->entries[0].data;
	free(one);
	return result;
}

static void require_perf_capabilities(uint64_t bits)
{
	if (bits & ~access_msr(kvm, KVM_GET_MSRS, MSR_IA32_PERF_CAPABILITIES, 0).value)
		cannot_tell("KVM offers less in MSR_IA32_PERF_CAPABILITIES than the case needs");
}

static void require_forced_emulation(void)
{
	if (!parameter_is_on("kvm", "force_emulation_prefix"))
		cannot_tell("the case needs the module parameter kvm.force_emulation_prefix=1");
}

static struct kvm_msr_list *get_msr_list(void)
{
	struct kvm_msr_list *list = calloc(1, sizeof(*list) + MAX_MSRS * sizeof(list->indices[0]));

	list->nmsrs = MAX_MSRS;
	IOCTL(kvm, KVM_GET_MSR_INDEX_LIST, list);
	return list;
}

static bool msr_is_listed(uint32_t msr)
{
	struct kvm_msr_list *list = get_msr_list();
	bool listed = false;

	for (uint32_t i = 0; i < list->nmsrs; i++)
		listed |= list->indices[i] == msr;
	free(list);
	return listed;
}

/* Like the other ioctls whose errors a case may expect, it returns 0 or an errno. */
static int enable_cap(struct vm *vm, uint32_t cap, uint64_t arg)
{
	struct kvm_enable_cap request = { .cap = cap, .args = { arg } };

	return ioctl(vm->fd, KVM_ENABLE_CAP, &request) ? errno : 0;
}

static uint64_t guest_address(const char *code)
{
	return CODE_ADDRESS + (code - __start_guest_text);
}

/* @type has the gate's type, DPL and present bit, and then its stack in the IST. */
static void set_gate(struct vm *vm, int vector, const char *handler, uint64_t type, uint64_t ist)
{
	uint64_t *idt = (uint64_t *)(vm->memory + IDT_ADDRESS), address = guest_address(handler);

	idt[2 * vector] = (address & 0xffff) | SEGMENT_KERNEL_CODE << 16 | ist << 32 | type << 40 |
			  address >> 16 << 48;
}

static void build_tables(struct vm *vm)
{
	/* Accessed and dirty from the start, as the SDM wants the pages of the DS area. */
	const uint64_t table = 0x27, large_page = 0xe7;
	const uint64_t interrupt_gate = 0x8e, user_trap_gate = 0xef;
	uint64_t(*pages)[512] = (void *)(vm->memory + PAGE_TABLES_ADDRESS);
	uint64_t *gdt = (uint64_t *)(vm->memory + GDT_ADDRESS);

	pages[0][0] = (PAGE_TABLES_ADDRESS + 0x1000) | table;
	pages[1][0] = (PAGE_TABLES_ADDRESS + 0x2000) | table;
	pages[1][MMIO_DEVICE >> 30] = (PAGE_TABLES_ADDRESS + 0x3000) | table;
	pages[2][0] = large_page;
	pages[3][0] = MMIO_DEVICE | large_page;
	/* A code and a data segment for each privilege level. */
	for (uint64_t level = 0; level < 4; level++) {
		gdt[1 + 2 * level] = 0x00af9b000000ffff | level << 45;
		gdt[2 + 2 * level] = 0x00cf93000000ffff | level << 45;
	}
	for (int vector = 0; vector < NR_EXCEPTIONS; vector++)
		set_gate(vm, vector, guest_fault_stubs + vector * FAULT_STUB_SIZE, interrupt_gate,
			 0);
	set_gate(vm, DB_VECTOR, guest_step_handler, interrupt_gate, 1);
	set_gate(vm, NMI_VECTOR, guest_nmi_handler, interrupt_gate, 0);
	set_gate(vm, VECTOR_PMI, guest_pmi_handler, interrupt_gate, 0);
	set_gate(vm, VECTOR_TO_KERNEL, guest_to_kernel_handler, user_trap_gate, 0);
}

static void *map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	must(memory == MAP_FAILED ? -1 : 0, "mmap");
	return memory;
}

static struct vm *vm_create(void)
{
	struct kvm_userspace_memory_region region = { .memory_size = MEMORY_SIZE };
	struct vm *vm = calloc(1, sizeof(*vm));

	vm->fd = must(TEMP_FAILURE_RETRY(ioctl(kvm, KVM_CREATE_VM, 0)), "KVM_CREATE_VM");
	must(-enable_cap(vm, KVM_CAP_SPLIT_IRQCHIP, 24), "KVM_CAP_SPLIT_IRQCHIP");
	vm->memory = map(MEMORY_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	region.userspace_addr = (uintptr_t)vm->memory;
	IOCTL(vm->fd, KVM_SET_USER_MEMORY_REGION, &region);
	memcpy(vm->memory + CODE_ADDRESS, __start_guest_text,
	       __stop_guest_text - __start_guest_text);
	build_tables(vm);
	return vm;
}

static void add_high_memory(struct vm *vm, uint32_t flags)
{
	uint64_t(*pages)[512] = (void *)(vm->memory + PAGE_TABLES_ADDRESS);
	struct kvm_userspace_memory_region region = {
		.slot = 1,
		.flags = flags,
		.guest_phys_addr = HIGH_MEMORY,
		.memory_size = HIGH_MEMORY_SIZE,
		.userspace_addr = (uintptr_t)map(HIGH_MEMORY_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1),
	};

	IOCTL(vm->fd, KVM_SET_USER_MEMORY_REGION, &region);
	/* With the same flags as the first gigabyte's table, and its large page. */
	pages[1][HIGH_MEMORY >> 30] = pages[1][0] + 0x2000;
	pages[4][0] = pages[2][0] + HIGH_MEMORY;
}

static uint64_t dirty_pages(struct vm *vm)
{
	uint64_t pages = 0;

	IOCTL(vm->fd, KVM_GET_DIRTY_LOG, (&(struct kvm_dirty_log){ 1, 0, { &pages } }));
	return pages;
}

/* struct kvm_pmu_event_filter, with room for one event too many. */
struct filter {
	uint32_t action, nr_events, fixed_counter_bitmap, flags, pad[4];
	uint64_t events[301];
};

static int set_filter(struct vm *vm, const struct filter *filter)
{
	return ioctl(vm->fd, KVM_SET_PMU_EVENT_FILTER, filter) ? errno : 0;
}

static int set_unreadable_filter(struct vm *vm, size_t readable, const struct filter *filter)
{
	char *pages = map(8192, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	must(mprotect(pages + 4096, 4096, PROT_NONE), "mprotect");
	return set_filter(vm, memcpy(pages + 4096 - readable, filter, readable));
}

static void deny_msr(struct vm *vm, uint32_t msr)
{
	uint64_t none_allowed = 0;
	struct kvm_msr_filter filter = {
		.flags = KVM_MSR_FILTER_DEFAULT_ALLOW,
		.ranges = { { .flags = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE,
			      .nmsrs = 1,
			      .base = msr,
			      .bitmap = (uint8_t *)&none_allowed } },
	};

	IOCTL(vm->fd, KVM_X86_SET_MSR_FILTER, &filter);
}

/* Gives the guest a new vCPU of @vm. */
static void vcpu_recreate(struct vcpu *vcpu, struct vm *vm)
{
	vcpu->vm = vm;
	vcpu->id = vm->nr_vcpus++;
	vcpu->fd = IOCTL(vm->fd, KVM_CREATE_VCPU, vcpu->id);
	vcpu->stats_fd = IOCTL(vcpu->fd, KVM_GET_STATS_FD, 0);
	vcpu->run = map(IOCTL(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), MAP_SHARED, vcpu->fd);
	vcpu->area = (struct area *)(vm->memory + AREA_ADDRESS(vcpu->slot));
	vcpu->cpuid = get_supported_cpuid();
	vcpu->has_cpuid = false;
	vcpu->exits = 0;
}

static struct vcpu *vcpu_create(struct vm *vm, int slot)
{
	struct vcpu *vcpu = calloc(1, sizeof(*vcpu));

	vcpu->slot = slot;
	vcpu_recreate(vcpu, vm);
	return vcpu;
}

#define cpuid_entry(vcpu, function) find_entry((vcpu)->cpuid, function)

static void cpuid_leaf(struct vcpu *vcpu, uint32_t function, uint32_t eax, uint32_t ebx,
		       uint32_t ecx, uint32_t edx)
{
	struct kvm_cpuid_entry2 *entry = cpuid_entry(vcpu, function);

	entry->eax = eax;
	entry->ebx = ebx;
	entry->ecx = ecx;
	entry->edx = edx;
}

static int set_cpuid(struct vcpu *vcpu)
{
	int error = ioctl(vcpu->fd, KVM_SET_CPUID2, vcpu->cpuid) ? errno : 0;

	if (!vcpu->has_cpuid)
		must(-error, "KVM_SET_CPUID2");
	vcpu->has_cpuid = true;
	return error;
}

static struct msr_read get_msr(struct vcpu *vcpu, uint32_t msr)
{
	return access_msr(vcpu->fd, KVM_GET_MSRS, msr, 0);
}

/* Returns whether KVM accepted it. */
static bool set_msr(struct vcpu *vcpu, uint32_t msr, uint64_t value)
{
	return access_msr(vcpu->fd, KVM_SET_MSRS, msr, value).accepted;
}

static uint64_t statistic(struct vcpu *vcpu, const char *name)
{
	struct kvm_stats_header header;
	struct kvm_stats_desc *desc;
	uint64_t value = 0;
	size_t size;

	must(pread(vcpu->stats_fd, &header, sizeof(header), 0), "reading statistics");
	size = sizeof(*desc) + header.name_size;
	desc = malloc(size);
	for (uint32_t i = 0; i < header.num_desc; i++) {
		must(pread(vcpu->stats_fd, desc, size, header.desc_offset + (off_t)(i * size)),
		     name);
		if (strcmp(desc->name, name) != 0)
			continue;
		must(pread(vcpu->stats_fd, &value, 8, header.data_offset + desc->offset), name);
		break;
	}
	free(desc);
	return value;
}

/* All but those for the host's interrupts. */
static uint64_t own_exits(struct vcpu *vcpu)
{
	return statistic(vcpu, "exits") - statistic(vcpu, "irq_exits");
}

static void set_mp_state(struct vcpu *vcpu, uint32_t state)
{
	IOCTL(vcpu->fd, KVM_SET_MP_STATE, &(struct kvm_mp_state){ state });
}

static uint32_t get_mp_state(struct vcpu *vcpu)
{
	struct kvm_mp_state state;

	IOCTL(vcpu->fd, KVM_GET_MP_STATE, &state);
	return state.mp_state;
}

static struct kvm_segment flat_segment(uint16_t selector, bool is_code)
{
	return (struct kvm_segment){ .limit = UINT32_MAX,
				     .selector = selector,
				     .type = is_code ? 0xb : 0x3,
				     .present = 1,
				     .dpl = selector & 3,
				     .db = !is_code,
				     .s = 1,
				     .l = is_code,
				     .g = 1 };
}

static void pmi_reset(struct vcpu *vcpu)
{
	vcpu->area->vectors = vcpu->area->nmis = vcpu->area->nr_handler_writes = 0;
	vcpu->pmis_seen = 0;
}

static void empty_list(struct vcpu *vcpu)
{
	vcpu->steps_before += vcpu->nr_steps;
	vcpu->nr_steps = vcpu->planned_exits = 0;
	vcpu->halts = vcpu->unfinished = false;
}

/* In ring 0 of long mode, with interrupts on, IOPL 3 and the local APIC in x2APIC mode. */
static void boot(struct vcpu *vcpu)
{
	uint64_t area = AREA_ADDRESS(vcpu->slot);
	struct kvm_regs regs = { .rip = guest_address(guest_dispatch),
				 .rsp = area + offsetof(struct area, stack) + 1024,
				 .r9 = __builtin_ia32_rdtsc(),
				 .r14 = area,
				 .r15 = area + AREA_STEPS,
				 .rflags = GUEST_FLAGS };
	struct kvm_sregs sregs;

	IOCTL(vcpu->fd, KVM_GET_SREGS, &sregs);
	sregs.cr0 = GUEST_CR0_BITS;
	sregs.cr3 = PAGE_TABLES_ADDRESS;
	sregs.cr4 = GUEST_CR4_BITS;
	sregs.efer = 0x500; /* LMA and LME */
	sregs.apic_base |= 0xc00;
	sregs.gdt = (struct kvm_dtable){ .base = GDT_ADDRESS, .limit = 0xfff };
	sregs.idt = (struct kvm_dtable){ .base = IDT_ADDRESS, .limit = 0xfff };
	sregs.cs = flat_segment(SEGMENT_KERNEL_CODE, true);
	sregs.ss = flat_segment(SEGMENT_KERNEL_DATA, false);
	sregs.ds = sregs.es = sregs.fs = sregs.gs = flat_segment(SEGMENT_USER_DATA, false);
	sregs.ldt = (struct kvm_segment){ .unusable = 1 };
	sregs.tr = (struct kvm_segment){ .base = area + offsetof(struct area, tss),
					 .limit = sizeof(vcpu->area->tss) - 1,
					 .selector = SEGMENT_TSS,
					 .type = 0xb,
					 .present = 1 };
	IOCTL(vcpu->fd, KVM_SET_SREGS, &sregs);
	IOCTL(vcpu->fd, KVM_SET_REGS, &regs);
	set_mp_state(vcpu, KVM_MP_STATE_RUNNABLE);
	vcpu->area->tss.rsp0 = area + offsetof(struct area, debug_stack);
	vcpu->area->tss.ist1 = area + offsetof(struct area, stack);
	vcpu->odd_list = false;
	pmi_reset(vcpu);
	empty_list(vcpu);
}

/* clang-format off */
#define SUCCEEDS	 ((struct outcome){ .may_succeed = true })
#define RAISES(v)	 ((struct outcome){ .may_fault = true, .vector = (v) })
#define FAULTS		 RAISES(13)
#define GIVES_BITS(v, m) ((struct outcome){ .may_succeed = true, .value = (v), .mask = (m) })
#define GIVES(v)	 GIVES_BITS(v, UINT64_MAX)
/* clang-format on */

#define OR_RAISES(v, success) ((struct outcome){ true, true, v, (success).value, (success).mask })
#define OR_FAULTS(success)    OR_RAISES(FAULTS.vector, success)

/* Adds a step to the list for the next run(). It starts with @value in EDX:EAX. */
static struct record *queue(struct vcpu *vcpu, const char *op, uint64_t iterations, uint32_t ecx,
			    uint64_t value)
{
	struct record *record = calloc(1, sizeof(*record));

	record->step = (struct step){ guest_address(op), iterations, (uint32_t)value, ecx,
				      value >> 32,	 0 };
	record->number = vcpu->steps_before + ++vcpu->nr_steps;
	record->outcome = SUCCEEDS;
	record->expected = "no fault in a step that sets the scene";
	return vcpu->list[vcpu->nr_steps] = record;
}

/* Sets RAX and RDX first, so that a read which leaves any of their bits as they were will show. */
static struct record *queue_read(struct vcpu *vcpu, const char *op, uint32_t ecx)
{
	struct record *record = queue(vcpu, op, 1, ecx, 0);

	record->step.rax = record->step.rdx = UINT64_MAX;
	record->reads_register = true;
	return record;
}

#define repeat(vcpu, op, iterations) queue(vcpu, op, iterations, 0, 0)

#define wrmsr(vcpu, msr, value) queue(vcpu, op_wrmsr, 1, msr, value)

#define rdmsr(vcpu, msr) queue_read(vcpu, op_rdmsr, msr)

#define rdpmc(vcpu, index) queue_read(vcpu, op_rdpmc, index)

static struct record *expect_step(struct record *record, struct outcome outcome,
				  const char *expected)
{
	record->outcome = outcome;
	record->expected = expected;
	return record;
}

/* run() judges it. */
#define EXPECT_STEP(step, outcome, why) expect_step(step, outcome, #step " " #outcome ": " why)

static uint64_t edx_eax(const struct record *record)
{
	return record->step.rdx << 32 | (uint32_t)record->step.rax;
}

static void judge(const struct record *record)
{
	const struct outcome *outcome = &record->outcome;
	const struct step *step = &record->step;

	if (step->fault && !(outcome->may_fault && step->fault - 1 == outcome->vector))
		fail(record->expected, "exception %lu, with ECX %#lx", step->fault - 1, step->rcx);
	if (step->fault)
		return;
	if (!outcome->may_succeed || (edx_eax(record) & outcome->mask) != outcome->value)
		fail(record->expected, "no fault, and EDX:EAX is %#lx", edx_eax(record));
	if (record->reads_register && (step->rax | step->rdx) > UINT32_MAX)
		fail("a read clears the upper halves of RAX and RDX", "RAX %#lx, RDX %#lx",
		     step->rax, step->rdx);
}

static void pmi_handler_writes(struct vcpu *vcpu, uint32_t msr, uint64_t value)
{
	vcpu->area->handler_writes[vcpu->area->nr_handler_writes].msr = msr;
	vcpu->area->handler_writes[vcpu->area->nr_handler_writes++].value = value;
}

static uint64_t pmi_count(const struct vcpu *vcpu)
{
	return vcpu->area->vectors + vcpu->area->nmis;
}

/* The iterations of the step that were done when the first PMI came; -1 if it came before. */
static uint64_t pmi_position(const struct vcpu *vcpu, const struct record *record)
{
	if (!vcpu->pmis_seen || vcpu->first_pmi_step < record->number)
		return -1;
	return vcpu->first_pmi_step == record->number ? vcpu->first_pmi_iterations :
							record->step.iterations;
}

static struct noise noise_now(const struct vcpu *vcpu)
{
	struct noise noise = vcpu->noise;

	noise.ticks = __builtin_ia32_rdtsc();
	return noise;
}

static struct noise noise_since(const struct vcpu *vcpu, struct noise before)
{
	struct noise now = noise_now(vcpu);

	return (struct noise){ now.extra_exits - before.extra_exits,
			       now.missing_exits - before.missing_exits, now.pmis - before.pmis,
			       now.handler_writes - before.handler_writes,
			       now.ticks - before.ticks };
}

static bool exited_by_port(const struct vcpu *vcpu, int port)
{
	return !vcpu->run_error && vcpu->run->exit_reason == KVM_EXIT_IO &&
	       vcpu->run->io.port == port;
}

static bool is_at_device(const struct vcpu *vcpu)
{
	return exited_by_port(vcpu, PORT_DEVICE) ||
	       (!vcpu->run_error && vcpu->run->exit_reason == KVM_EXIT_MMIO);
}

/* KVM_RUN looks for a reason to wake before it looks for signals. Halted twice, it has none. */
static void run_until_stopped(struct vcpu *vcpu)
{
	for (int sightings = 0;;) {
		vcpu->run_error = ioctl(vcpu->fd, KVM_RUN, 0) ? errno : 0;
		if (vcpu->run_error != EINTR) {
			vcpu->device_accesses += is_at_device(vcpu);
			if (!is_at_device(vcpu) || vcpu->stop_at_device)
				return;
		} else if (get_mp_state(vcpu) != KVM_MP_STATE_HALTED) {
			sightings = 0;
		} else if (++sightings == 2) {
			sightings = 0;
			vcpu->sleeps++;
			set_mp_state(vcpu, KVM_MP_STATE_RUNNABLE);
		}
	}
}

static void interrupt_kvm_run(int signal)
{
	(void)signal;
}

/* Wakes a vCPU that stays halted, and counts that in ->sleeps. */
static void run_through_halt(struct vcpu *vcpu)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1 };
	uint64_t asleep = statistic(vcpu, "halt_wait_ns"), sleeps = vcpu->sleeps;
	struct timespec period = { .tv_nsec = 3000000 };
	timer_t timer;

	event._sigev_un._tid = (int)syscall(SYS_gettid);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt_kvm_run }, NULL);
	must(timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
	timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
	run_until_stopped(vcpu);
	timer_delete(timer);
	/* Merely leaving KVM_RUN to look may have been what woke it. It slept all the same. */
	if (vcpu->sleeps == sleeps && statistic(vcpu, "halt_wait_ns") != asleep)
		vcpu->sleeps++;
}

#define watch_for_halts(vcpu) ((vcpu)->halts = true)

static void enter(struct vcpu *vcpu)
{
	(vcpu->halts ? run_through_halt : run_until_stopped)(vcpu);
}

static void *serve(void *arg)
{
	struct vcpu_thread *thread = arg;

	for (;;) {
		if (sem_wait(&thread->go))
			continue;
		enter(thread->vcpu);
		sem_post(&thread->done);
	}
	return NULL;
}

/* KVM ties a vCPU's perf events to the thread that runs it. */
static void give_own_thread(struct vcpu *vcpu)
{
	pthread_t id;

	vcpu->thread = calloc(1, sizeof(*vcpu->thread));
	sem_init(&vcpu->thread->go, 0, 0);
	sem_init(&vcpu->thread->done, 0, 0);
	errno = pthread_create(&id, NULL, serve, vcpu->thread);
	must(-errno, "pthread_create");
}

/* Every other list starts a little later, so that R15 says which one a PMI came in. */
static uint64_t list_offset(const struct vcpu *vcpu, bool next)
{
	return AREA_STEPS + (vcpu->odd_list != next ? ODD_LIST_OFFSET : 0);
}

static struct step *guest_list(const struct vcpu *vcpu)
{
	return (struct step *)((char *)vcpu->area + list_offset(vcpu, false));
}

/* @exits is how many VM exits the queued steps cause. Any others are noise. */
static void start(struct vcpu *vcpu, uint64_t exits)
{
	if (!vcpu->unfinished) {
		queue(vcpu, op_yield, 1, 0, AREA_ADDRESS(vcpu->slot) + list_offset(vcpu, true));
		for (uint64_t i = 1; i <= vcpu->nr_steps; i++)
			guest_list(vcpu)[i] = vcpu->list[i]->step;
	}
	vcpu->planned_exits += exits;
	if (!vcpu->thread) {
		enter(vcpu);
		return;
	}
	vcpu->thread->vcpu = vcpu;
	sem_post(&vcpu->thread->go);
}

static uint64_t new_exits(struct vcpu *vcpu)
{
	uint64_t before = vcpu->exits;

	vcpu->exits = statistic(vcpu, "exits");
	return vcpu->exits - before;
}

static void locate_first_pmi(struct vcpu *vcpu)
{
	uint16_t at = vcpu->area->pmi_step[1] - AREA_ADDRESS(vcpu->slot) - list_offset(vcpu, false);
	uint64_t i = at % STEP_SIZE || at / STEP_SIZE > vcpu->nr_steps ? 0 : at / STEP_SIZE;

	vcpu->first_pmi_step = vcpu->steps_before + i;
	vcpu->first_pmi_iterations =
		i ? vcpu->list[i]->step.iterations - vcpu->area->pmi_iterations_left[1] : 1;
}

static void account_for_noise(struct vcpu *vcpu)
{
	uint64_t exits = new_exits(vcpu), pmis = pmi_count(vcpu) - vcpu->pmis_seen;

	if (exits > vcpu->planned_exits)
		vcpu->noise.extra_exits += exits - vcpu->planned_exits;
	else
		vcpu->noise.missing_exits += vcpu->planned_exits - exits;
	if (pmis && !vcpu->pmis_seen)
		locate_first_pmi(vcpu);
	vcpu->noise.pmis += pmis;
	vcpu->noise.handler_writes += pmis * vcpu->area->nr_handler_writes;
	vcpu->pmis_seen += pmis;
}

static void finish(struct vcpu *vcpu)
{
	while (vcpu->thread && sem_wait(&vcpu->thread->done))
		;
	vcpu->unfinished = is_at_device(vcpu);
	if (vcpu->unfinished)
		return;
	errno = vcpu->run_error;
	must(errno == EAGAIN || errno == ENOMEM ? -1 : 0, "KVM_RUN");
	if (exited_by_port(vcpu, PORT_STORM))
		fail("at most one PMI for each overflow", "PMIs without end");
	if (!exited_by_port(vcpu, PORT_YIELD))
		fail("the guest runs to its end", "KVM_RUN: %s, exit reason %u",
		     strerror(vcpu->run_error), vcpu->run->exit_reason);
	for (uint64_t i = 1; i <= vcpu->nr_steps; i++) {
		vcpu->list[i]->step = guest_list(vcpu)[i];
		judge(vcpu->list[i]);
	}
	if (vcpu->area->debug_frame[0] && !vcpu->may_single_step)
		fail("no #DB", "one at RIP %#lx", vcpu->area->debug_frame[0]);
	account_for_noise(vcpu);
	vcpu->odd_list = !vcpu->odd_list;
	empty_list(vcpu);
}

/* Runs the queued steps, and judges each. */
static void run(struct vcpu *vcpu, uint64_t exits)
{
	start(vcpu, exits);
	finish(vcpu);
}

/* Stops at the first access to a device, and leaves it for the next KVM_RUN to complete. */
static void run_to_device(struct vcpu *vcpu, uint64_t exits)
{
	vcpu->stop_at_device = true;
	run(vcpu, exits);
	vcpu->stop_at_device = false;
}

/* The API requires this before a save: the instruction that exited is not done until then. */
static void complete_io(struct vcpu *vcpu)
{
	vcpu->run->immediate_exit = 1;
	ioctl(vcpu->fd, KVM_RUN, 0);
	vcpu->run->immediate_exit = 0;
}

struct saved_vcpu {
	struct kvm_regs regs;
	struct kvm_sregs sregs;
	struct kvm_lapic_state apic;
	struct kvm_vcpu_events events;
	struct kvm_msr_list *msrs;
	struct msr_read values[MAX_MSRS];
	uint8_t area[sizeof(struct area)], nested_pages[NESTED_SIZE], debug_store[DEBUG_STORE_SIZE];
	struct kvm_nested_state *nested;
};

static void save(struct vcpu *vcpu)
{
	struct saved_vcpu *saved = vcpu->saved = calloc(1, sizeof(*saved));

	complete_io(vcpu);
	IOCTL(vcpu->fd, KVM_GET_REGS, &saved->regs);
	IOCTL(vcpu->fd, KVM_GET_SREGS, &saved->sregs);
	saved->msrs = get_msr_list();
	for (uint32_t i = 0; i < saved->msrs->nmsrs; i++)
		saved->values[i] = get_msr(vcpu, saved->msrs->indices[i]);
	IOCTL(vcpu->fd, KVM_GET_LAPIC, &saved->apic);
	IOCTL(vcpu->fd, KVM_GET_VCPU_EVENTS, &saved->events);
	memcpy(saved->area, vcpu->area, sizeof(saved->area));
	memcpy(saved->debug_store, vcpu->vm->memory + DEBUG_STORE_PAGE, DEBUG_STORE_SIZE);
}

static void save_nested_state(struct vcpu *vcpu)
{
	uint32_t size = IOCTL(kvm, KVM_CHECK_EXTENSION, KVM_CAP_NESTED_STATE);

	vcpu->saved->nested = calloc(1, size);
	vcpu->saved->nested->size = size;
	IOCTL(vcpu->fd, KVM_GET_NESTED_STATE, vcpu->saved->nested);
	memcpy(vcpu->saved->nested_pages, vcpu->vm->memory + NESTED_PAGES, NESTED_SIZE);
}

/* The KVM vCPU that the guest has had so far, on its own. */
static struct vcpu *vcpu_left_by(struct vcpu *vcpu)
{
	uint64_t exits = new_exits(vcpu);

	vcpu->planned_exits -= exits < vcpu->planned_exits ? exits : vcpu->planned_exits;
	return memcpy(malloc(sizeof(*vcpu)), vcpu, sizeof(*vcpu));
}

/* Only then is KVM sure to release the LBRs, which the next vCPU on this thread needs. */
static void destroy_vm_of(struct vcpu *vcpu)
{
	munmap(vcpu->run, IOCTL(kvm, KVM_GET_VCPU_MMAP_SIZE, 0));
	close(vcpu->stats_fd);
	close(vcpu->fd);
	close(vcpu->vm->fd);
}

static void restore_nested_state(struct vcpu *vcpu)
{
	memcpy(vcpu->vm->memory + NESTED_PAGES, vcpu->saved->nested_pages, NESTED_SIZE);
	IOCTL(vcpu->fd, KVM_SET_NESTED_STATE, vcpu->saved->nested);
}

static void restore(struct vcpu *vcpu, bool msrs_last)
{
	const int apic_id_byte = 0x23;
	struct saved_vcpu *saved = vcpu->saved;

	memcpy(vcpu->area, saved->area, sizeof(saved->area));
	memcpy(vcpu->vm->memory + DEBUG_STORE_PAGE, saved->debug_store, DEBUG_STORE_SIZE);
	IOCTL(vcpu->fd, KVM_SET_SREGS, &saved->sregs);
	IOCTL(vcpu->fd, KVM_SET_REGS, &saved->regs);
	saved->apic.regs[apic_id_byte] = (char)vcpu->id;
	IOCTL(vcpu->fd, KVM_SET_LAPIC, &saved->apic);
	if (saved->nested && msrs_last)
		restore_nested_state(vcpu);
	for (uint32_t i = 0; i < saved->msrs->nmsrs; i++)
		if (saved->values[i].accepted)
			set_msr(vcpu, saved->msrs->indices[i], saved->values[i].value);
	if (saved->nested && !msrs_last)
		restore_nested_state(vcpu);
	IOCTL(vcpu->fd, KVM_SET_VCPU_EVENTS, &saved->events);
	set_mp_state(vcpu, KVM_MP_STATE_RUNNABLE);
}

static void send_init(struct vcpu *vcpu)
{
	struct kvm_msi init = { .address_lo = 0xfee00000 | vcpu->id << 12, .data = 0x4500 };

	complete_io(vcpu);
	IOCTL(vcpu->vm->fd, KVM_SIGNAL_MSI, &init);
	/* Asking for its state makes the vCPU act on the INIT. */
	get_mp_state(vcpu);
}

static void work_in_host(void)
{
	for (int i = 0; i < HOST_LOOP_LENGTH; i++)
		__asm__ volatile("");
	for (int i = 0; i < HOST_SYSCALLS; i++)
		syscall(SYS_getppid);
}

static void run_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static int open_perf_event(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	return must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), "perf_event_open");
}

/* Ids come from one sequence for the whole host. */
static uint64_t new_perf_event_id(void)
{
	int fd = open_perf_event((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							   .config = PERF_COUNT_SW_DUMMY,
							   .disabled = 1,
							   .exclude_kernel = 1 });
	uint64_t id = 0;

	IOCTL(fd, PERF_EVENT_IOC_ID, &id);
	close(fd);
	return id;
}

/* Counts in the host's kernel on this thread, pinned, and never in a guest. */
static int open_kernel_event(uint64_t code)
{
	return open_perf_event((struct perf_event_attr){ .type = PERF_TYPE_RAW,
							 .config = code,
							 .pinned = 1,
							 .exclude_user = 1,
							 .exclude_guest = 1 });
}

/* Counts in this thread's ring 3, pinned, and never in a guest. */
static int open_host_event(uint64_t code)
{
	return open_perf_event((struct perf_event_attr){ .type = PERF_TYPE_RAW,
							 .config = code,
							 .pinned = 1,
							 .exclude_kernel = 1,
							 .exclude_hv = 1,
							 .exclude_guest = 1 });
}

/* Samples the host's ring 3, pinned: with PEBS, or else with the LBRs. */
static int open_sampler(uint64_t code, bool precise, bool whole_cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_RAW,
		.config = code,
		.sample_period = precise ? HOST_LOOP_LENGTH / 8 : INT32_MAX,
		.sample_type = precise ? PERF_SAMPLE_IP : PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = precise ? 0 : PERF_SAMPLE_BRANCH_ANY,
		.precise_ip = precise ? 2 : 0,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};

	return must(syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0,
			    whole_cpu ? sched_getcpu() : -1, -1, 0),
		    "perf_event_open");
}

static uint64_t read_host_event(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		cannot_tell("the host's perf event got no hardware counter");
	return count;
}

static void open_kvm(void)
{
	kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");
	message = map(MESSAGE_SIZE, MAP_SHARED | MAP_ANONYMOUS, -1);
}

/* Each try has a process and VMs of its own. Most of them must fail for the bug to be there. */
static int verdict(void (*test)(void), int tries)
{
	int failures = 0, status;

	signal(SIGCHLD, SIG_DFL);
	for (int i = 0; i < tries; i++) {
		if (!must(fork(), "fork")) {
			alarm(60);
			test();
			exit(EXIT_NO_BUG);
		}
		wait(&status);
		if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
			snprintf(message, MESSAGE_SIZE,
				 "expected: the guest runs to its end\nobserved: a hang");
		else if (WIFSIGNALED(status))
			cannot_tell(strsignal(WTERMSIG(status)));
		else if (WEXITSTATUS(status) == EXIT_CANNOT_TELL)
			return EXIT_CANNOT_TELL;
		failures += !!status;
	}
	if (failures <= tries / 2) {
		puts("PASS");
		return EXIT_NO_BUG;
	}
	printf("FAIL\n%s\n", message);
	return EXIT_BUG;
}

/* clang-format off */
#define NEXT_STEP						\
	"add $STEP_SIZE, %r15\n"				\
	"mov STEP_ITERATIONS(%r15), %r8\n"			\
	"mov STEP_RAX(%r15), %rax\n"				\
	"mov STEP_RCX(%r15), %rcx\n"				\
	"mov STEP_RDX(%r15), %rdx\n"				\
	"jmp *STEP_CODE(%r15)\n"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GUEST_OP(name, body)					\
	extern const char name[] __asm__(#name "_code");	\
	__asm__(".pushsection guest_text, \"ax\"\n"		\
		".balign 16\n"					\
		#name "_code:\n"				\
		body						\
		"dec %r8\n"					\
		"jnz " #name "_code\n"				\
		"mov %rax, STEP_RAX(%r15)\n"			\
		"mov %rdx, STEP_RDX(%r15)\n"			\
		NEXT_STEP					\
		".popsection")
/* NOLINTEND(bugprone-macro-parentheses) */

#define GUEST_START \
	__asm__(".pushsection guest_text, \"ax\"\nguest_dispatch:\n" NEXT_STEP ".popsection")
/* clang-format on */
