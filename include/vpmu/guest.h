/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest: one vCPU, and the steps that it is to run. Steps are queued, and run in one go when the
 * host needs an answer or the case ends. A fault that no step expected fails the case.
 */
#ifndef VPMU_GUEST_H
#define VPMU_GUEST_H

#include "vpmu/ops.h"
#include "vpmu/test.h"
#include "vpmu/work.h"

struct guest;

/* Guests last until their case ends. */

/* Has t->pmu. May have served the test's earlier cases, but never on this case's counter. */
struct guest *test_guest(struct test_run *t);
/* A new vCPU, to which the VMM describes @shape. */
struct guest *guest_new(struct test_run *t, const struct pmu *shape);
/* A new vCPU with @g's shape, in @g's VM or another, that runs on a thread of its own. */
struct guest *guest_new_sibling(struct guest *g);
struct guest *guest_new_neighbour(struct guest *g);

struct test_run *guest_test(const struct guest *g);
/* The PMU that the guest must have: its shape, clamped to what KVM supports. */
const struct pmu *guest_pmu(const struct guest *g);

/* What a step may do. */
struct outcome {
	bool may_succeed, may_fault;
	unsigned int vector;  /* of the fault */
	uint64_t value, mask; /* on success, EDX:EAX & mask == value */
};

/* clang-format off */
#define SUCCEEDS	       ((struct outcome){ .may_succeed = true })
#define RAISES(v)	       ((struct outcome){ .may_fault = true, .vector = (v) })
#define FAULTS		       RAISES(GP_VECTOR)
#define GIVES_BITS(v, m)       ((struct outcome){ .may_succeed = true, .value = (v), .mask = (m) })
#define GIVES(v)	       GIVES_BITS(v, ~UINT64_C(0))
#define OR_FAULTS(outcome)     outcome_or_fault(outcome)
/* clang-format on */

static inline struct outcome outcome_or_fault(struct outcome outcome)
{
	outcome.may_fault = true;
	outcome.vector = GP_VECTOR;
	return outcome;
}

struct request {
	const struct op *op;
	uint64_t iterations; /* 0 means 1 */
	uint32_t ecx;
	uint64_t value; /* in EDX:EAX */
	struct outcome outcome;
	const char *why; /* completes "expected ...: "; must outlive the step */
};

/* The step that these return is valid until the first step is queued after a run. */
struct step *guest_queue(struct guest *g, const struct request *request);
struct step *guest_do(struct guest *g, const struct op *op, uint64_t iterations);
struct step *guest_wrmsr(struct guest *g, uint32_t msr, uint64_t value);
struct step *expect_wrmsr(struct guest *g, uint32_t msr, uint64_t value, struct outcome outcome,
			  const char *why);
struct step *expect_rdmsr(struct guest *g, uint32_t msr, struct outcome outcome, const char *why);
struct step *expect_rdpmc(struct guest *g, uint32_t index, struct outcome outcome, const char *why);
void guest_enter_ring(struct guest *g, enum ring ring);
/* From ring 0 to privilege level 1, 2 or 3. To a counter, each of them is RING_USER. */
void guest_leave_kernel(struct guest *g, unsigned int level);

static inline uint64_t step_value(const struct step *step)
{
	return step->rdx << 32 | (uint32_t)step->rax;
}

static inline void step_set_value(struct step *step, uint64_t value)
{
	step->rax = (uint32_t)value;
	step->rdx = value >> 32;
}

/* Runs what is queued, up to an exit to the VMM, and judges each step. */
void guest_run(struct guest *g);
/* For guests with threads of their own: guest_run() in two halves. */
void guest_start(struct guest *g);
void guest_wait(struct guest *g);
/* Queues the read and runs. */
uint64_t guest_rdmsr(struct guest *g, uint32_t msr);

/* All that retires before the op of the latest step, be that a WRMSR or the exit to the VMM. */
const struct work *guest_mark(const struct guest *g);
/* Whether the latest step is a WRMSR that may reach the hardware with no exit. */
bool guest_wrote_directly(const struct guest *g);
/* A running total, as of the last run; its ticks are the TSC now. */
struct noise guest_noise(const struct guest *g);

/* How often the guest halted with nothing to wake it, so that the VMM had to. */
unsigned int guest_sleeps(struct guest *g);
/* Accesses to DEVICE_PORT and DEVICE_MEMORY that the VMM has completed. */
unsigned int guest_device_accesses(struct guest *g);
/* Runs until the next such access, and leaves it for the next run or a migration to complete. */
void guest_run_to_device(struct guest *g);

/* These keep the other counters' bits as the guest last wrote them. */
void guest_set_global_enable(struct guest *g, struct counter c, bool on);
bool guest_globally_enabled(const struct guest *g, struct counter c);
void guest_set_fixed_field(struct guest *g, struct counter c, uint64_t field);

#endif
