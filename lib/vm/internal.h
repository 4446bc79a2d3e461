/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the files of lib/vm share. They build the tests' API on the small VMM of lib/vm/shared.
 *
 * A guest is one vCPU, together with the list of steps that it is to run; a step repeats an op,
 * which is a few instructions. A machine is a VM, which may hold several guests and serve several
 * test cases. The account is the running total of the instructions, branches and exits that a
 * guest's steps must cause. A reproducer is a standalone C program that repeats one case; each
 * member here whose name ends in _handle or _variable refers to a statement of that program.
 */
#ifndef VPMU_VM_INTERNAL_H
#define VPMU_VM_INTERNAL_H

#include "case/account.h"
#include "case/reproducer.h"
#include "case/scratch.h"
#include "case/trace.h"
#include "case/try_state.h"
#include "pmu/msr_names.h"
#include "vm/shared/vmm.h"
#include "vpmu/ibs.h"
#include "vpmu/nested.h"
#include "vpmu/pmi.h"
#include "vpmu/vmm.h"

/* The KVM selftests framework. It comes last, since only a system header may redefine our names. */
#include <kvm_util.h>
#include <processor.h>

#define KEPT_RUNS 128

struct machine {
	struct vm *vm;
	const char *vm_variable;
	struct vcpu **vcpus;	/* all that it has had, since KVM frees a vCPU only with its VM */
	uint64_t touched_areas; /* a bit for each struct vcpu_area whose pages are faulted in */
	bool pmu_disabled;
	bool is_retired; /* a case has changed it for good, so it gets no more guests */
	bool denies_an_msr;
	bool has_filter, has_had_filter;
	/* An earlier case set the filter. Removing it is slow, so that waits until it matters. */
	bool filter_is_leftover;
	struct filter filter;
};

/* The host's record of one step. */
struct step_record {
	struct step step; /* tests hold a pointer to this copy, which is updated once it has run */
	struct request request;
	struct guest *guest;
	uint64_t number; /* among all of that guest's steps, from 1 */
	struct source_line source;
	/* The counter under test, and its selector or fixed control, for messages. */
	unsigned int counter_bit;
	uint64_t counter_control;
	bool has_run;
	unsigned int device_exits, wakings; /* counted only for a trace */
	const char *queue_handle, *expect_handle, *step_variable;
};

struct guest {
	struct test_run *t; /* NULL between two cases that share the guest */
	struct machine *machine;
	struct vcpu *vcpu;
	const char *vcpu_variable, *cpuid_variable;
	struct halting_run only_halting_run; /* zeros if it has had none, or several */
	unsigned int area_index;
	struct kvm_cpuid2 *cpuid;
	struct pmu pmu_config; /* what CPUID describes */
	struct pmu pmu; /* what the guest must get: pmu_config, limited to what KVM supports */

	int first_cpu, last_cpu; /* the host CPUs on which the latest run began and ended */
	bool was_preempted;	 /* during the latest run */
	bool dead, is_hypervisor, has_entered_l2, has_halted;
	bool routes_pmis;
	enum pmi_mode pmi_mode;
	int steps_traced; /* of the current list */
	uint64_t pmis_traced;

	struct account account;
	uint64_t exits_at_start;   /* account.exits when the latest list of steps started to run */
	struct work work_reported; /* the part of the account that the try's totals include */
	size_t nr_runs;		   /* the lists of steps that it has run */
	uint64_t extra_exits_after[KEPT_RUNS]; /* total unplanned exits, by run */

	/* These are as the guest last wrote them. GLOBAL_CTRL's reset value is not relied on. */
	uint64_t global_ctrl, fixed_ctrl;
	struct msr_write selectors[MAX_GP_COUNTERS];
	struct work at_last_enable; /* the account, at the latest WRMSR that may start a counter */

	/* Sets of counters, with the layout of GLOBAL_CTRL. */
	uint64_t counters_of_cases; /* those that cases have tested on this guest */
	uint64_t counters_metered;  /* those that a meter has driven, and so may have overflowed */
};

/* A thread can have only one vCPU with LBRs, and KVM is sure to release them only with the VM. */
static inline bool guest_may_hold_lbrs(const struct guest *g)
{
	return g->pmu.capabilities & PERF_CAP_LBR_FMT;
}

/* ioctl_trace.c */
void ioctl_trace(int fd, unsigned long request, const void *arg, int result);
extern __thread bool ioctl_trace_is_paused;
/* Returns "vm1" or "vm1.vcpu0", in a buffer that the next call overwrites. */
const char *fd_label(int fd);

/* machine.c. A quantity that these and filter.c's functions return is 0 or an errno. */
struct machine *machine_new(const struct host *host);
void machine_free(struct machine *machine);
struct quantity machine_set_pmu_capability(struct machine *machine, uint64_t flags);

/* filter.c. KVM finds an unreadable page after the first @readable bytes of @filter. */
struct quantity machine_set_filter(struct machine *machine, const struct filter *filter,
				   size_t readable);
void machine_lift_filter(struct machine *machine);

/* cpuid.c. Sets g->cpuid to describe g->pmu_config. The caller gives it to KVM. */
void guest_make_cpuid(struct guest *g);

/* pool.c. Returns any VM but @not_this; with @must_be_idle, one that has no guest. */
struct machine *pool_machine(struct test_run *t, bool pmu_disabled, const struct machine *not_this,
			     bool must_be_idle);
void pool_destroy_if_idle(const struct machine *machine);
/* Gives @g a new vCPU in @machine. The vCPU is neither booted nor restored yet. */
void guest_attach(struct guest *g, struct machine *machine);
/* Frees @g. Its vCPU stays in its VM, and never runs again. */
void guest_drop(struct guest *g);

/* run.c */
/* Forgets any queued steps, and readies the guest to run new ones in ring 0. */
void guest_boot(struct guest *g);
/* Returns the index in its list of the step in which the guest has stopped, or 0 if unknown. */
int guest_current_step(const struct guest *g);

/* steps.c */
extern struct step_record **case_steps; /* every step of the current case, oldest first */
extern size_t nr_case_steps;
/* Makes the case an error, and returns NULL, if @step is not one of those. */
struct step_record *find_step(const struct step *step);
/* Changes the EDX:EAX with which a step starts. Returns NULL if it is too late for that. */
struct step_record *change_step_value(struct step *step, uint64_t value);
void guest_queue_yield(struct guest *g);
/*
 * Stops the guest's counters, so that it holds none of the host's. @even_stopped also writes to the
 * counters that look stopped, for a guest that has not run all of the steps that were queued.
 */
void guest_stop_counters(struct guest *g, bool even_stopped);

/* step_check.c. The functions that take @text fill it, up to TEXT_SIZE, and return it. */
void guest_judge_steps(struct guest *g);
void guest_judge_death(struct guest *g);
const char *describe_request(char *text, const struct request *request);
const char *describe_expectation(char *text, const struct request *request);
const char *describe_fault(char *text, unsigned int vector);

/* step_reproducer.c */
void reproducer_add_step(struct step_record *s);
/* Rewrites the step's statements. With @as_check, they judge it even if it is only set-up. */
void reproducer_update_step(const struct step_record *s, bool as_check);
/* Notes the counters that this access involves, which the reproducer's host must have. */
void reproducer_note_access(const struct guest *g, uint32_t msr, uint64_t value);
/* Returns a C expression for a value of @msr, with names for its parts. */
const char *msr_value_code(const struct guest *g, uint32_t msr, uint64_t value);

/* step_trace.c */
void trace_pending_steps(const struct guest *g);
/* Traces the steps up to index @last that are not traced yet, and the PMIs among them. */
void trace_steps(struct guest *g, int last);
void trace_unfinished_step(struct guest *g, int index);

/* meter.c */
uint64_t meter_max(const struct meter *m);
/* Counts the unplanned VM exits in those runs of the guest throughout which @m was counting. */
uint64_t meter_exits_seen(const struct meter *m);
/* Makes @m's counter the one that a failure's message names. */
void meter_name_in_failures(const struct meter *m);

/* meter_bounds.c. What a meter's counter must show, in two forms. */
struct meter_bounds {
	struct bounds bounds;	       /* with the terms of the sum */
	struct quantity_bounds limits; /* with the C expressions for a reproducer */
};

/* @mark is the account at the moment when the counter was read. */
struct meter_bounds meter_bounds_until(const struct meter *m, const struct work *mark);

#endif
