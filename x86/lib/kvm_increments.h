/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Measures only the increments that KVM makes in software, for instructions that it intercepts or
 * emulates. The counter gets a counter mask (CMASK) that no cycle reaches, so the hardware adds
 * nothing, while KVM ignores the mask. On a CPU that overcounts by a varying amount at each VM
 * entry, this is the only way to check KVM's increments exactly.
 *
 * A meter is one of a guest's counters, and an op is a few instructions for the guest to run.
 */
#ifndef VPMU_X86_KVM_INCREMENTS_H
#define VPMU_X86_KVM_INCREMENTS_H

#include "vpmu/meter.h"

/* Whether this CPU adds a varying number of instructions or branches at each VM entry. */
bool vm_entry_overcount_varies(const struct test_run *t);
/* Whether this CPU adds a varying number at VM entries, at exceptions or at far branches. */
bool cpu_overcount_varies(const struct test_run *t);

/*
 * Returns a meter for the GP counter @c that only KVM increments. meter_expect() would expect the
 * hardware's counts too, so check this meter with observe_counter() or expect_kvm_increments().
 */
struct meter meter_of_kvm_increments(struct guest *g, struct counter c, enum event_id event);
/* Expects @each increments for each of the @repeats times that @op ran while @m was counting. */
void expect_kvm_increments(struct meter *m, const struct op *op, unsigned int repeats,
			   unsigned int each);
/* Runs @op @repeats times under a new meter_of_kvm_increments(), and expects @each every time. */
void check_kvm_increments(struct guest *g, struct counter c, enum event_id event,
			  const struct op *op, unsigned int repeats, unsigned int each);

/* These wrappers make a failure name the caller's line. They need vpmu.h to be included first. */
#ifdef AT_THIS_LINE
#define meter_of_kvm_increments(...) AT_THIS_LINE(meter_of_kvm_increments(__VA_ARGS__))
#define expect_kvm_increments(...)   AT_THIS_LINE(expect_kvm_increments(__VA_ARGS__))
#define check_kvm_increments(...)    AT_THIS_LINE(check_kvm_increments(__VA_ARGS__))
#endif

#endif
