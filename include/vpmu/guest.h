/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest: one vCPU, and the steps that it is to run. Steps are queued, and run in one go when the
 * host needs an answer or the case ends. A fault that no step expected fails the case.
 */
#ifndef VPMU_GUEST_H
#define VPMU_GUEST_H

#include "vpmu/request.h"
#include "vpmu/test.h"
#include "vpmu/work.h"

struct guest;

/* Guests last until their case ends. */

/* Has t->pmu. May have served the test's earlier cases, but never on this case's counter. */
struct guest *test_guest(struct test_run *t);
/* The same for a case that is about no one counter, and uses only the set @counters. */
struct guest *test_guest_on(struct test_run *t, uint64_t counters);
/* A new vCPU, to which the VMM describes @pmu_config. */
struct guest *guest_new(struct test_run *t, const struct pmu *pmu_config);
/* A new vCPU with @g's shape, in @g's VM or another, that runs on a thread of its own. */
struct guest *guest_new_sibling(struct guest *g);
struct guest *guest_new_neighbour(struct guest *g);

struct test_run *guest_test(const struct guest *g);
/* The PMU that the guest must have: its shape, clamped to what KVM supports. */
const struct pmu *guest_pmu(const struct guest *g);

/* These only queue. The step that they return lasts until the case or the trial ends. */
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

/* EDX:EAX after a step. To ask before it has run is an error. */
uint64_t step_value(const struct step *step);

/* Runs what is queued, up to an exit to the VMM, and judges each step. */
void guest_run(struct guest *g);
/*
 * Does that only when the last try passed in doubt. Extra exits are known for each run, so a run
 * that lies wholly inside a count shows how many of them the counter saw.
 */
void guest_run_to_locate_exits(struct guest *g);
/* For guests with threads of their own: guest_run() in two halves. */
void guest_start(struct guest *g);
void guest_wait(struct guest *g);

/* Each observe_ function first runs whatever is queued. */

/* Queues the read too. */
struct quantity observe_msr(struct guest *g, uint32_t msr);
/* EDX:EAX after @step, or all of RAX, or of RDX. */
struct quantity observe_step(const struct step *step);
struct quantity observe_rax(const struct step *step);
struct quantity observe_rdx(const struct step *step);
/* How often the guest halted with nothing to wake it, so that the VMM had to. */
struct quantity observe_sleeps(struct guest *g);
/* Accesses to DEVICE_PORT and DEVICE_MEMORY that the VMM has completed. */
struct quantity observe_device_accesses(struct guest *g);
/* Running totals: the host's TSC, and exits that no step caused. */
struct quantity observe_ticks(struct guest *g);
struct quantity observe_extra_exits(struct guest *g);

/* Its vCPU's VM exits so far, by KVM's statistics. */
uint64_t guest_exits(const struct guest *g);

/* All that retires before the op of the latest step, be that a WRMSR or the exit to the VMM. */
const struct work *guest_mark(const struct guest *g);

/* Runs until the next access to a device, which the next run or a migration completes. */
void guest_run_to_device(struct guest *g);
/* Runs the queued steps unjudged, and expects KVM_EXIT_SHUTDOWN. @g is then gone. */
void expect_shutdown(struct guest *g, const char *why);

/* These keep the other counters' bits as the guest last wrote them. */
void guest_set_global_enable(struct guest *g, struct counter c, bool on);
bool guest_globally_enabled(const struct guest *g, struct counter c);
void guest_set_fixed_field(struct guest *g, struct counter c, uint64_t field);

#endif
