/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest (L1) that runs a guest of its own (L2). The two share their memory, their tables and one
 * list of steps. An entry or an exit ends its step, and the next step runs on the other side.
 */
#ifndef VPMU_NESTED_H
#define VPMU_NESTED_H

#include "vpmu/meter.h"
#include "vpmu/nested_fields.h"

/*
 * A new vCPU that is ready to enter L2, for a case with NEEDS_NESTED. A case has only one. L1
 * intercepts nothing that it need not, so KVM itself serves L2's MSRs and ports.
 */
struct guest *guest_new_hypervisor(struct test_run *t, const struct pmu *pmu_config);

/* These only queue. The entry or the exit is the last step, for meter_note_started() and
 * meter_note_stopped(). */
void guest_enter_l2(struct guest *g);
void guest_leave_l2(struct guest *g);
/* As of the latest step. */
bool guest_is_in_l2(const struct guest *g);

/* What takes L2 to L1. */
enum l2_exit {
	L2_EXIT_CPUID,
	L2_EXIT_HLT,
	L2_EXIT_RDPMC,
	L2_EXIT_RDMSR,
	L2_EXIT_WRMSR,
	L2_EXIT_INTERRUPT,
	L2_EXIT_NMI,
};

/* Has L1 intercept that from now on, and no other but MSRs. @msr is for RDMSR and WRMSR. */
void l1_intercept(struct guest *g, enum l2_exit exit, uint32_t msr);
/*
 * Runs the instruction with @n in ECX, or for an event waits up to @n branches, and expects the
 * exit. The account holds after an instruction, but not after an event.
 */
void expect_exit_to_l1(struct guest *g, enum l2_exit exit, uint32_t n, const char *why);

/* VMX: sets the two controls that load the global control from their fields. */
void l1_load_global_ctrl(struct guest *g, bool at_entry, bool at_exit);
/*
 * Has each entry and exit load the global control as the guest last wrote it, as KVM does when it
 * is L1. The mediated vPMU loses it otherwise, which nested.global_ctrl holds. AMD needs nothing.
 */
void l1_carry_global_ctrl(struct guest *g);
/* On a new hypervisor. The counter is enabled globally, and that is carried. */
struct meter l1_meter(struct test_run *t, struct counter c, enum event_id event);

/* A field of the VMCS, or 64 bits of the VMCB, the MSR bitmap or an MSR list. */
void l1_write(struct guest *g, uint32_t field, uint64_t value);
struct step *expect_l1_read(struct guest *g, uint32_t field, struct outcome outcome,
			    const char *why);

/* VMX: an entry that must fail, either with that exit reason or with that VM-instruction error. */
void expect_failed_entry(struct guest *g, unsigned int reason, const char *why);
void expect_vmfail(struct guest *g, unsigned int error, const char *why);

/* VMMs differ in which they restore first. vmm_migrate() starts with the MSRs. */
void vmm_migrate_msrs_last(struct guest *g);

/* Include this after vpmu.h, so that a failure has the test's line. */
#ifdef AT_THIS_LINE
#define guest_new_hypervisor(...)  AT_THIS_LINE(guest_new_hypervisor(__VA_ARGS__))
#define guest_enter_l2(...)	   AT_THIS_LINE(guest_enter_l2(__VA_ARGS__))
#define guest_leave_l2(...)	   AT_THIS_LINE(guest_leave_l2(__VA_ARGS__))
#define l1_meter(...)		   AT_THIS_LINE(l1_meter(__VA_ARGS__))
#define l1_intercept(...)	   AT_THIS_LINE(l1_intercept(__VA_ARGS__))
#define l1_load_global_ctrl(...)   AT_THIS_LINE(l1_load_global_ctrl(__VA_ARGS__))
#define l1_carry_global_ctrl(...)  AT_THIS_LINE(l1_carry_global_ctrl(__VA_ARGS__))
#define l1_write(...)		   AT_THIS_LINE(l1_write(__VA_ARGS__))
#define expect_l1_read(...)	   AT_THIS_LINE(expect_l1_read(__VA_ARGS__))
#define expect_exit_to_l1(...)	   AT_THIS_LINE(expect_exit_to_l1(__VA_ARGS__))
#define expect_failed_entry(...)   AT_THIS_LINE(expect_failed_entry(__VA_ARGS__))
#define expect_vmfail(...)	   AT_THIS_LINE(expect_vmfail(__VA_ARGS__))
#define vmm_migrate_msrs_last(...) AT_THIS_LINE(vmm_migrate_msrs_last(__VA_ARGS__))
#endif

#endif
