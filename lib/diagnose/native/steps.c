// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/native/steps.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <x86intrin.h>

/* clang-format off */
GUEST_OP(op_fenced_rdpmc, "lfence; rdpmc; lfence",
	 .name = "RDPMC", .instructions = 3, .exits = 1, .is_rdpmc = true);
GUEST_OP(op_load, "mov (%rax), %eax", .name = "a load", .instructions = 1);
GUEST_OP(op_locked, "lock incl " SCRATCH, .name = "a LOCK", .instructions = 1);
/*
 * The MOVs of the call that starts the events come too early to count, and those of the call that
 * stops them count in their place.
 */
GUEST_OP(op_system_call, "mov " ASM_VALUE(STEP_RAX) "(%r15), %rax; mov %rcx, %rdi; syscall",
	 .name = "a system call", .instructions = 2, .system_calls = 1);

/* Sets up the registers of vpmu/abi.h, and comes back by a last step that leads to native_leave. */
asm(".pushsection .text\n"
    "native_enter:\n"
    "push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rdi, %r15; mov %rsi, %r14; mov %rdx, %r9\n"
    "jmp guest_dispatch\n"
    "native_leave:\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx\n"
    "ret\n"
    ".popsection\n");
/* clang-format on */

void native_enter(struct step *steps, void *area, uint64_t seed);
extern const char native_leave[];

void native_begin(struct native_steps *list)
{
	*list = (struct native_steps){ .account.ring = RING_USER };
}

struct step *native_queue(struct native_steps *list, const struct op *op, uint64_t iterations,
			  uint64_t rax, uint64_t rcx)
{
	/* As in a guest, step 0 is never run. */
	struct step *step = &list->steps[++list->count];

	assert(list->count < MAX_NATIVE_STEPS - 1);
	*step = (struct step){ (uint64_t)op->code, iterations, rax, rcx, 0, 0 };
	account_add(&list->account,
		    &(struct request){ .op = op, .iterations = iterations, .outcome = SUCCEEDS });
	return step;
}

void native_start(struct native_steps *list)
{
	native_queue(list, &op_system_call, 1, SYS_prctl, PR_TASK_PERF_EVENTS_ENABLE);
	tally_begin(&list->tally, &list->account);
}

void native_stop(struct native_steps *list)
{
	native_queue(list, &op_system_call, 1, SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE);
	tally_end(&list->tally, &list->account);
}

void native_run(struct native_steps *list)
{
	_Alignas(AREA_SCRATCH) char area[AREA_SCRATCH + SCRATCH_SIZE] = { 0 };
	uint64_t started = __rdtsc();

	list->steps[list->count + 1].code = (uint64_t)native_leave;
	native_enter(list->steps, area, started);
	list->ticks = __rdtsc() - started;
}

void native_measure(struct native_steps *list, const struct op *op, uint64_t iterations,
		    uint64_t rax)
{
	native_begin(list);
	/* Some CPUs count a page fault in ring 3, so the first of them comes before the start. */
	native_queue(list, op, 1, rax, 0);
	native_start(list);
	native_queue(list, op, iterations, rax, 0);
	native_stop(list);
	native_run(list);
}

struct bounds native_bounds(const struct native_steps *list, const struct host *host,
			    enum event_id event)
{
	struct work work = tally_until(&list->tally, &list->account.mark);
	struct noise noise = { .ticks = list->ticks };

	if (!host->is_virtual_machine)
		work.in[RING_USER].entries = 0;
	/* A mediated vPMU does not intercept RDPMC. */
	for (unsigned int i = 1; i <= list->count; i++)
		noise.missing_exits += list->steps[i].code == (uint64_t)op_fenced_rdpmc.code;
	return event_bounds(&host->cpu, event, IN_USER, &work, &noise);
}
