/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a guest, shared by the files of lib/vm. */
#ifndef VPMU_VM_INTERNAL_H
#define VPMU_VM_INTERNAL_H

#include "case/account.h"
#include "case/scratch.h"
#include "case/script.h"
#include "case/trace.h"
#include "case/try_state.h"
#include "vm/vcpu.h"
#include "vpmu/pmi.h"

#define KEPT_RUNS 128

struct vcpu_thread;

/* Why KVM_RUN was not called again. */
enum stop {
	STOP_YIELDED,
	STOP_AT_DEVICE,
	STOP_PMI_STORM,
	STOP_DIED,
};

/* The host's record of a step. The guest gets a copy of its first member for one run. */
struct queued_step {
	struct step step; /* what tests hold */
	struct request request;
	struct guest *guest;
	uint64_t number; /* among all of that guest's steps */
	struct source_line source;
	unsigned int watched_bit; /* the counter that the case was watching, and its settings */
	uint64_t watched_control;
	bool has_run;
	unsigned int device_exits, wakings; /* counted only for a trace */
	const char *name_in_reproducer, *script_value;
};

/* Where a PMI found the guest. */
struct pmi_place {
	uint64_t step; /* its number */
	uint64_t iterations_done;
};

struct guest {
	struct test_run *t;
	struct vcpu vcpu;
	unsigned int slot;
	struct area *area;
	struct vcpu_thread *thread; /* NULL: it runs on the test's */
	struct pmu pmu_config, pmu;

	/* The list that is being queued or run. Step 0 is never run. */
	struct queued_step *steps[MAX_STEPS];
	unsigned int nr_steps, nr_traced;
	uint64_t steps_before;
	bool odd_list, halts, halts_long, stop_at_device, unfinished;
	enum stop stop;
	int run_error;
	int first_cpu, last_cpu; /* of the host, in the latest run */
	bool was_preempted;

	struct account account;
	uint64_t exits_accounted; /* how many of the account's the noise has been worked out for */
	struct work work_exposed; /* how much of it is in a try's exposure */
	struct noise noise;
	uint64_t extra_exits_after[KEPT_RUNS]; /* each of its latest runs, as a running total */
	size_t nr_runs;
	uint64_t pmis_seen, pmis_traced;
	struct pmi_place first_pmi;
	bool routes_pmis;
	enum pmi_mode pmi_mode;
	unsigned int sleeps, device_accesses;
	bool dead;
	bool is_hypervisor, has_entered_l2;

	/* As the guest last wrote them. The reset value of the global control is not relied on. */
	uint64_t global_ctrl, fixed_ctrl;
	struct msr_write selectors[MAX_GP_COUNTERS];
	struct work at_last_enable; /* the account's mark, at the latest write that may start a
				       counter */
	uint64_t counters_served;
	uint64_t counters_metered; /* those that have had a meter, and so may have overflowed */
};

static inline uint64_t edx_eax(const struct step *step)
{
	return step->rdx << 32 | (uint32_t)step->rax;
}

static inline void set_edx_eax(struct step *step, uint64_t value)
{
	step->rax = (uint32_t)value;
	step->rdx = value / BIT64(32);
}

static inline const char *name_in_reproducer(const struct guest *g)
{
	return g->vcpu.name_in_reproducer;
}

/* A thread can have one vCPU with LBRs, and only the end of its VM is sure to release them. */
static inline bool guest_may_hold_lbrs(const struct guest *g)
{
	return g->pmu.capabilities & PERF_CAP_LBR_FMT;
}

/* Where in its area the guest's current list is, or the next. */
static inline size_t list_offset(const struct guest *g, bool next)
{
	return AREA_STEPS + (g->odd_list != next ? ODD_LIST_OFFSET : 0);
}

static inline struct step *guest_list(const struct guest *g)
{
	return (struct step *)((char *)g->area + list_offset(g, false));
}

/* The step of the current list that @r15 points to, or 0. Its low 16 bits are enough. */
unsigned int guest_step_at(const struct guest *g, uint64_t r15);

/* enter.c. Both may run on the vCPU's own thread. */
void guest_enter(struct guest *g);
unsigned int guest_current_step(struct guest *g);

/* run.c */
struct noise guest_noise_now(const struct guest *g);
/* Starts the guest's steps anew, in ring 0. */
void guest_boot(struct guest *g);

/* judge.c */
void guest_judge_steps(struct guest *g);
void guest_judge_death(struct guest *g);
const char *describe_request(char *text, const struct request *request);
const char *describe_fault(char *text, unsigned int vector);

/* steps.c */
void guest_queue_yield(struct guest *g);
/*
 * Stops the guest's counters, so that it holds none of the host's. With @all, also those that its
 * steps stop, for a guest that will never run those steps.
 */
void guest_quiesce(struct guest *g, bool all);

/* step_handles.c: every step of the case so far, oldest first. */
extern struct queued_step **live_steps;
extern size_t nr_live_steps;
struct queued_step *live_step_new(void);
/* Makes the case an error, and returns NULL, if @step is none of them. */
struct queued_step *live_step_find(const struct step *step);

/* step_script.c */
void script_add_step(struct queued_step *s);
void script_change_step(const struct queued_step *s);
/* A reproducer needs a host with the counters that this access involves. */
void script_touch_register(const struct guest *g, uint32_t msr, uint64_t value);

/* step_trace.c */
void trace_steps_pending(const struct guest *g);
/* Those not yet traced, up to and including @last, and the PMIs among them. */
void trace_steps(struct guest *g, unsigned int last);
void trace_unfinished_step(struct guest *g, unsigned int index);

/* pmi.c */
uint64_t pmis_logged(const struct guest *g);
/* For the PMI of that number, from 1, which came during the current list. */
struct pmi_place pmi_place(const struct guest *g, uint64_t number);

/* meter.c */
uint64_t meter_max(const struct meter *m);
/* The extra exits of those runs of the guest, so far, that it counted from end to end. */
uint64_t meter_exits_seen(const struct meter *m);
/* Makes it the counter that a failure names. */
void meter_watch(const struct meter *m);
struct meter_bounds {
	struct bounds bounds;
	struct quantity_bounds limits;
};

/* meter_bounds.c: as of when the account's mark was @mark. */
struct meter_bounds meter_bounds_until(const struct meter *m, const struct work *mark);

/* pool.c. With @for_itself, one that has no guest; otherwise any but @not_this. */
struct machine *pool_machine(struct test_run *t, bool pmu_disabled, const struct machine *not_this,
			     bool for_itself);
void pool_destroy_if_idle(const struct machine *machine);
/* Gives @g a new vCPU, described as g->shape. */
void guest_attach(struct guest *g, struct machine *machine);
/* Frees @g. Its vCPU stays in its VM, and never runs again. */
void guest_drop(struct guest *g);

/* thread.c */
struct vcpu_thread *vcpu_thread_new(void);
void vcpu_thread_start(struct vcpu_thread *thread, struct guest *g);
void vcpu_thread_wait(struct vcpu_thread *thread);
void vcpu_thread_free(struct vcpu_thread *thread);

#endif
