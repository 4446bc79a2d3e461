// SPDX-License-Identifier: GPL-2.0-only
/* Queues a guest's steps, and keeps the account of what they retire. */
#include "vm/internal.h"

#include "vm/pool.h"

/* Step 0, two that touch memory, and the exit to the VMM. */
#define RESERVED_STEPS 4

struct test_run *guest_test(const struct guest *g)
{
	return g->t;
}

const struct pmu *guest_pmu(const struct guest *g)
{
	return &g->pmu;
}

const struct work *guest_mark(const struct guest *g)
{
	return &g->mark;
}

static void retire(struct guest *g, enum ring ring, uint64_t instructions, uint64_t branches)
{
	g->done.in[ring].instructions += instructions;
	g->done.in[ring].branches += branches;
}

/* A mediated vPMU may pass any register through, but for those that the event filter guards. */
static bool may_be_direct(const struct guest *g, const struct request *request)
{
	uint32_t msr = request->ecx;

	if (!g->t->host->mediated)
		return false;
	if (request->op != &op_rdmsr && request->op != &op_wrmsr)
		return request->op->is_rdpmc;
	return msr_belongs_to_pmu(msr) && msr_selector_index(msr) < 0 &&
	       msr != MSR_CORE_PERF_FIXED_CTR_CTRL;
}

bool guest_wrote_directly(const struct guest *g)
{
	const struct request *latest = &g->requests[g->nr_steps];

	return latest->op == &op_wrmsr && may_be_direct(g, latest);
}

/* Any other exit counts as an extra. */
static unsigned int certain_exits(const struct guest *g, const struct request *request)
{
	return may_be_direct(g, request) ? 0 : request->op->exits;
}

static void account_for_fault(struct guest *g, unsigned int exits)
{
	retire(g, RING_KERNEL, FAULT_INSTRUCTIONS, FAULT_BRANCHES);
	g->done.faults++;
	/* KVM injects the fault at an entry to the ring that caused it. */
	g->done.in[g->ring].entries += exits;
	g->planned_exits += exits;
}

static void account_for_op(struct guest *g, const struct op *op, uint64_t n, unsigned int exits)
{
	struct ring_work *work = &g->done.in[g->ring];

	if (op == &op_to_user || op == &op_to_kernel) {
		retire(g, RING_KERNEL, op->instructions, op->branches);
		g->done.crossings++;
		g->ring = op == &op_to_user ? RING_USER : RING_KERNEL;
	} else {
		retire(g, g->ring, n * op->instructions, n * op->branches);
	}
	retire(g, g->ring, n * LOOP_INSTRUCTIONS + STORE_INSTRUCTIONS, n * LOOP_BRANCHES);
	work->entries += n * exits;
	work->cache_misses += n * op->cache_misses;
	work->coin_flips += n * op->coin_flips;
	g->planned_exits += n * exits;
	g->halts |= op->halts;
}

static struct step *append(struct guest *g, const struct request *request)
{
	uint64_t iterations = request->iterations ?: 1;
	struct step *step = &g->area->steps[++g->nr_steps];

	g->requests[g->nr_steps] = *request;
	*step = (struct step){ .code = machine_code_address(g->vcpu.machine, request->op->code),
			       .iterations = iterations,
			       .rcx = request->ecx };
	step_set_value(step, request->value);
	/* So that a read which leaves any of their bits as they were will show. */
	if (op_reads_register(request->op))
		step->rax = step->rdx = UINT64_MAX;

	retire(g, g->ring, DISPATCH_INSTRUCTIONS, DISPATCH_BRANCHES);
	g->mark = g->done;
	if (request->outcome.may_succeed)
		account_for_op(g, request->op, iterations, certain_exits(g, request));
	else
		account_for_fault(g, certain_exits(g, request));
	return step;
}

static void declare_demand(const struct guest *g)
{
	struct demand demand = { 0 };

	for (int i = 0; i < MAX_GP_COUNTERS; i++)
		if (g->selectors[i].value & ARCH_PERFMON_EVENTSEL_ENABLE)
			demand_add_event(&demand, g->selectors[i].value & pmu_event_bits(&g->pmu));
	for_each_counter(c, pmu_fixed_mask(&g->pmu))
		if (g->fixed_ctrl &
		    intel_fixed_bits_by_idx(c.index, INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER))
			demand_add_fixed(&demand, c);
	test_demands(g->t, &demand);
}

static void remember_write(struct guest *g, uint32_t msr, uint64_t value)
{
	int selector = msr_selector_index(msr);

	if (msr == pmu_global_ctrl_msr(&g->pmu))
		g->global_ctrl = value & pmu_counter_mask(&g->pmu);
	if (selector >= 0)
		g->selectors[selector] = (struct msr_write){ msr, value };
	else if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		g->fixed_ctrl = value;
	else
		return;
	declare_demand(g);
}

static void touch(struct guest *g, uint64_t address, uint64_t size)
{
	append(g, &(struct request){ .op = &op_touch_page,
				     .iterations = size / PAGE_SIZE,
				     .value = address,
				     .outcome = SUCCEEDS });
}

/* A page fault in the middle of a case is an extra exit, which loosens its counts on AMD. */
static void touch_memory_once(struct guest *g)
{
	struct machine *machine = g->vcpu.machine;

	if (machine->touched_slots & BIT64(g->slot))
		return;
	/* The code and the descriptor tables lie below the areas. */
	touch(g, machine->code, machine->areas - machine->code);
	touch(g, machine_area_address(machine, g->slot), sizeof(struct area));
	machine->touched_slots |= BIT64(g->slot);
}

struct step *guest_queue(struct guest *g, const struct request *request)
{
	if (g->unfinished || g->nr_steps >= MAX_STEPS - RESERVED_STEPS)
		guest_run(g);
	touch_memory_once(g);
	if ((request->op == &op_wrmsr || request->op == &op_emulated_wrmsr) &&
	    request->outcome.may_succeed)
		remember_write(g, request->ecx, request->value);
	return append(g, request);
}

void guest_queue_yield(struct guest *g)
{
	append(g, &(struct request){ .op = &op_yield, .outcome = SUCCEEDS });
}

struct step *guest_do(struct guest *g, const struct op *op, uint64_t iterations)
{
	return guest_queue(
		g, &(struct request){ .op = op, .iterations = iterations, .outcome = SUCCEEDS });
}

struct step *expect_wrmsr(struct guest *g, uint32_t msr, uint64_t value, struct outcome outcome,
			  const char *why)
{
	struct request request = { &op_wrmsr, 1, msr, value, outcome, why };

	/* So that one outcome can describe both the reads and the writes of a register. */
	request.outcome.value = 0;
	request.outcome.mask = 0;
	return guest_queue(g, &request);
}

struct step *guest_wrmsr(struct guest *g, uint32_t msr, uint64_t value)
{
	return expect_wrmsr(g, msr, value, SUCCEEDS, NULL);
}

struct step *expect_rdmsr(struct guest *g, uint32_t msr, struct outcome outcome, const char *why)
{
	return guest_queue(g, &(struct request){ &op_rdmsr, 1, msr, 0, outcome, why });
}

struct step *expect_rdpmc(struct guest *g, uint32_t index, struct outcome outcome, const char *why)
{
	return guest_queue(g, &(struct request){ &op_rdpmc, 1, index, 0, outcome, why });
}

uint64_t guest_rdmsr(struct guest *g, uint32_t msr)
{
	const struct step *step = expect_rdmsr(g, msr, SUCCEEDS, NULL);

	guest_run(g);
	return step_value(step);
}

void guest_leave_kernel(struct guest *g, unsigned int level)
{
	guest_queue(g, &(struct request){ .op = &op_to_user,
					  .ecx = SEGMENT_CODE(level),
					  .value = SEGMENT_DATA(level),
					  .outcome = SUCCEEDS });
}

void guest_enter_ring(struct guest *g, enum ring ring)
{
	if (ring == g->ring)
		return;
	if (ring == RING_USER)
		guest_leave_kernel(g, USER_LEVEL);
	else
		guest_do(g, &op_to_kernel, 1);
}

bool guest_globally_enabled(const struct guest *g, struct counter c)
{
	return !pmu_has_global_ctrl(&g->pmu) || (g->global_ctrl & BIT64(c.bit));
}

void guest_set_global_enable(struct guest *g, struct counter c, bool on)
{
	uint64_t others = g->global_ctrl & ~BIT64(c.bit);

	guest_wrmsr(g, pmu_global_ctrl_msr(&g->pmu), others | (on ? BIT64(c.bit) : 0));
}

void guest_set_fixed_field(struct guest *g, struct counter c, uint64_t field)
{
	uint64_t others = g->fixed_ctrl & ~intel_fixed_bits_by_idx(c.index, INTEL_FIXED_BITS_MASK);

	guest_wrmsr(g, MSR_CORE_PERF_FIXED_CTR_CTRL,
		    others | intel_fixed_bits_by_idx(c.index, field));
}

void guest_quiesce(struct guest *g, bool all)
{
	guest_enter_ring(g, RING_KERNEL);
	for (int i = 0; i < MAX_GP_COUNTERS; i++)
		if (all ? g->selectors[i].msr :
			  g->selectors[i].value & ARCH_PERFMON_EVENTSEL_ENABLE)
			expect_wrmsr(g, g->selectors[i].msr, 0, OR_FAULTS(SUCCEEDS), NULL);
	if (all ? pmu_fixed_mask(&g->pmu) : g->fixed_ctrl)
		expect_wrmsr(g, MSR_CORE_PERF_FIXED_CTR_CTRL, 0, OR_FAULTS(SUCCEEDS), NULL);
	guest_run(g);
}
