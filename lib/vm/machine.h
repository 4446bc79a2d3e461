/* SPDX-License-Identifier: GPL-2.0-only */
/* A VM, with the guest's code in it and room for a few guests at a time. */
#ifndef VPMU_MACHINE_H
#define VPMU_MACHINE_H

#include "vm/framework.h"
#include "vpmu/filter.h"
#include "vpmu/guest.h"

#define GUESTS_PER_MACHINE 4

struct task_state {
	uint32_t reserved;
	uint64_t ring0_stack;
	uint64_t unused[3];
	uint64_t debug_stack; /* the first of the interrupt stack table */
	uint8_t more_unused[60];
} __attribute__((packed));

struct interrupt_frame {
	uint64_t rip, cs, rflags, rsp, ss;
};

/* A guest's own memory. It has the same address in every VM, so a migration just copies it. */
struct area {
	struct pmi_area pmi;
	_Alignas(AREA_SCRATCH) uint8_t scratch[SCRATCH_SIZE];
	uint32_t pmi_iterations_left[STORM_PMIS + 1];
	uint16_t pmi_step[STORM_PMIS + 1];
	struct task_state task_state;
	_Alignas(16) uint8_t ring0_stack[512]; /* for entries from ring 3 */
	_Alignas(16) uint8_t debug_stack[472];
	struct interrupt_frame debug_frame;
	uint8_t stack[1024];
	_Alignas(AREA_STEPS) uint8_t steps[MAX_STEPS * STEP_SIZE + ODD_LIST_OFFSET];
};

static_assert(offsetof(struct area, scratch) == AREA_SCRATCH, "scratch");
static_assert(offsetof(struct area, pmi_iterations_left) == AREA_PMI_ITERATIONS_LEFT, "PMI log");
static_assert(offsetof(struct area, pmi_step) == AREA_PMI_STEP, "PMI log");
static_assert(offsetof(struct area, task_state) == AREA_TSS, "TSS");
static_assert(offsetof(struct area, stack) % 16 == 0, "the CPU aligns an interrupt's frame");
static_assert(offsetof(struct area, steps) == AREA_STEPS, "steps");

struct machine {
	struct kvm_vm *vm;
	unsigned int number; /* in this process, from 1 */
	const char *name_in_reproducer;
	uint64_t code, areas; /* guest addresses */
	struct kvm_vcpu **vcpus;
	unsigned int vcpus_made; /* KVM frees a vCPU only with its VM */
	uint64_t touched_slots;
	bool pmu_disabled;
	bool is_retired; /* it gets no more guests */
	bool denies_an_msr;
	bool filtered, has_had_filter;
	/* An earlier case set it. To lift it is slow, so that waits until it could matter. */
	bool filter_is_stale;
	struct filter filter; /* the last that was set */
};

struct machine *machine_new(const struct host *host);
void machine_free(struct machine *machine);
struct kvm_vcpu *machine_add_vcpu(struct machine *machine);
unsigned int machines_made(void);

/* Where the guest sees @code, which is in the section guest_text. */
uint64_t machine_code_address(const struct machine *machine, const char *code);
uint64_t machine_area_address(const struct machine *machine, unsigned int slot);
struct area *machine_area(const struct machine *machine, unsigned int slot);

uint64_t machine_cr3(const struct machine *machine);
/* Maps more memory, one to one. */
void machine_map(struct machine *machine, uint64_t address, size_t size);

void machine_copy_pages(struct machine *to, const struct machine *from, uint64_t address,
			size_t size);

bool machine_move_memory(struct machine *machine, int node);

/* These give 0 or an errno. */
struct quantity machine_set_pmu_capability(struct machine *machine, uint64_t flags);
/* KVM finds an unreadable page after the first @readable bytes of @filter. */
struct quantity machine_set_filter(struct machine *machine, const struct filter *filter,
				   size_t readable);
/* Only passes the pointer on, so it need not be readable even if KVM takes it. */
int machine_pass_filter(struct machine *machine, const struct filter *filter);

void machine_lift_filter(struct machine *machine);
void machine_lift_msr_filter(struct machine *machine);

#endif
