// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs the suite's ring 3 guest code in this thread, with no VM, and counts it with perf events.
 * The code is a list of steps, each a loop around an op of a few instructions. As for a guest,
 * run->account adds up what the steps must retire, and run->tally the part that is counted.
 */
#include "diagnose/native/perf_run.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "host/probe.h"
#include "vpmu/perf.h"

#define PAGE_BYTES	4096
#define MAPPED_BYTES	(2 * (size_t)PAGE_BYTES)
#define CORE_TYPE_SHIFT 24 /* in CPUID.1AH:EAX */
#define CORE_TYPE_ATOM	0x20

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

void native_enter(struct step *steps, void *area, uint64_t seed); /* seeds the random branches */
extern const char native_leave[];

bool is_on_atom_core(void)
{
	return host_cpuid(LEAF_CORE_TYPE).eax >> CORE_TYPE_SHIFT == CORE_TYPE_ATOM;
}

struct native_event *native_open(struct native_run *run, uint64_t config, uint64_t period)
{
	/* A hybrid CPU's small cores have a PMU of their own. */
	int atom = is_on_atom_core() ? perf_pmu_type("cpu_atom") : -1;
	struct perf_event_attr attr = { .type = atom < 0 ? PERF_TYPE_RAW : (uint32_t)atom,
					.config = config,
					.sample_period = period,
					.sample_type = period ? PERF_SAMPLE_IP : 0,
					.disabled = 1,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.exclude_guest = 1 };

	run->events[run->nr_events].fd = perf_open(&attr);
	return &run->events[run->nr_events++];
}

bool native_map(struct native_event *event)
{
	void *page = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			  event->fd, 0);

	event->page = page == MAP_FAILED ? NULL : page;
	/* Perf maps a page only when it is touched, which must not be during a count. */
	if (event->page)
		event->page->data_tail = 0;
	return event->page;
}

void native_close(struct native_run *run)
{
	for (struct native_event *e = run->events; e < run->events + run->nr_events; e++) {
		if (e->page)
			munmap(e->page, MAPPED_BYTES);
		if (e->fd >= 0)
			close(e->fd);
	}
}

struct step *native_queue(struct native_run *run, const struct op *op, uint64_t iterations,
			  uint64_t rax, uint64_t rcx)
{
	/* As in a guest, step 0 is never run. */
	struct step *step = &run->steps[++run->nr_steps];

	assert(run->nr_steps < MAX_NATIVE_STEPS - 1);
	*step = (struct step){ (uint64_t)op->code, iterations, rax, rcx, 0, 0 };
	account_add(&run->account,
		    &(struct request){ .op = op, .iterations = iterations, .outcome = SUCCEEDS });
	return step;
}

void native_start(struct native_run *run, const struct op *op, uint64_t rax)
{
	/* Some CPUs count a page fault in ring 3. This warm-up takes any that the op would. */
	native_queue(run, op, 1, rax, 0);
	native_queue(run, &op_system_call, 1, SYS_prctl, PR_TASK_PERF_EVENTS_ENABLE);
	tally_begin(&run->tally, &run->account);
}

void native_stop_and_run(struct native_run *run)
{
	native_queue(run, &op_system_call, 1, SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE);
	tally_end(&run->tally, &run->account);
	native_run_steps(run);
}

void native_run_steps(struct native_run *run)
{
	_Alignas(AREA_SCRATCH) char area[AREA_SCRATCH + SCRATCH_SIZE] = { 0 };
	uint64_t started = __rdtsc();

	run->steps[run->nr_steps + 1].code = (uint64_t)native_leave;
	native_enter(run->steps, area, started);
	run->ticks = __rdtsc() - started;
}

void native_measure(struct native_run *run, const struct op *op, uint64_t iterations, uint64_t rax)
{
	native_start(run, op, rax);
	native_queue(run, op, iterations, rax, 0);
	native_stop_and_run(run);
}

struct bounds native_bounds(const struct native_run *run, const struct host *host,
			    enum event_id event)
{
	struct work work = run->tally.work;
	struct noise noise = { .ticks = run->ticks };

	/* On bare metal no instruction exits, so there are no VM entries to allow for. */
	if (!host->is_virtual_machine)
		work.in[RING_USER].entries = 0;
	/*
	 * A mediated vPMU does not intercept RDPMC. missing_exits counts exits that may not occur.
	 */
	for (unsigned int i = 1; i <= run->nr_steps; i++)
		noise.missing_exits += run->steps[i].code == (uint64_t)op_fenced_rdpmc.code;
	return event_bounds(&host->cpu, event, IN_USER, &work, &noise);
}

unsigned int native_samples(const struct native_event *event, uintptr_t start, uintptr_t end)
{
	/* No record is ever consumed, so the ring buffer never wraps. */
	const char *at = (const char *)event->page + PAGE_BYTES;
	const char *head = at + __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE);
	unsigned int count = 0;

	while (at < head) {
		const struct {
			struct perf_event_header header;
			uintptr_t ip;
		} *record = (const void *)at;

		count += record->header.type == PERF_RECORD_SAMPLE && record->ip >= start &&
			 record->ip < end;
		at += record->header.size;
	}
	return count;
}
