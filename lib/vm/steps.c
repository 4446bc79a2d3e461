// SPDX-License-Identifier: GPL-2.0-only
/* Queues a guest's steps. */
#include "vm/internal.h"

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
	return &g->account.mark;
}

static struct queued_step *append(struct guest *g, const struct request *request)
{
	const struct try_state *try_state = g->t->try_state;
	struct queued_step *s = live_step_new();

	g->steps[++g->nr_steps] = s;
	*s = (struct queued_step){
		.step = { .code = machine_code_address(g->vcpu.machine, request->op->code),
			  .iterations = request->iterations ?: 1,
			  .rcx = request->ecx },
		.request = *request,
		.guest = g,
		.number = g->steps_before + g->nr_steps,
		.source = test_line(),
		.watched_bit = try_state->watched.bit,
		.watched_control = try_state->watched_control,
	};
	s->request.why = scratch_copy(request->why);
	set_edx_eax(&s->step, request->value);
	/* So that a read which leaves any of their bits as they were will show. */
	if (op_reads_register(request->op))
		s->step.rax = s->step.rdx = UINT64_MAX;

	account_add(&g->account, request);
	g->halts |= request->op->halts;
	g->halts_long |= request->op->halts && !request->op->halts_briefly;
	return s;
}

static void declare_counter_demand(const struct guest *g)
{
	/* With any of the further bits, perf cannot put the event on a fixed counter. */
	uint64_t event_bits = pmu_event_bits(&g->pmu) | EVENTSEL_CMASK(0xff) |
			      ARCH_PERFMON_EVENTSEL_INV | ARCH_PERFMON_EVENTSEL_EDGE;
	struct counter_demand counter_demand = { 0 };

	for (int i = 0; i < MAX_GP_COUNTERS; i++)
		if (g->selectors[i].value & ARCH_PERFMON_EVENTSEL_ENABLE)
			demand_add_event(&counter_demand, g->selectors[i].value & event_bits);
	for_each_counter(c, pmu_fixed_mask(&g->pmu))
		if (g->fixed_ctrl &
		    intel_fixed_bits_by_idx(c.index, INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER))
			demand_add_fixed(&counter_demand, c);
	test_needs_counters(g->t, &counter_demand);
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
	declare_counter_demand(g);
	if (g->vcpu.machine->filter_is_stale)
		machine_lift_filter(g->vcpu.machine);
}

static bool may_start_a_counter(const struct guest *g, const struct request *request)
{
	if (request->op->access != ACCESS_WRMSR)
		return false;
	if (msr_selector_index(request->ecx) >= 0)
		return request->value & ARCH_PERFMON_EVENTSEL_ENABLE;
	return request->value && (request->ecx == MSR_CORE_PERF_FIXED_CTR_CTRL ||
				  request->ecx == pmu_global_ctrl_msr(&g->pmu));
}

/* A reproducer has a memory layout of its own, in which the address is @script_address. */
static void touch(struct guest *g, uint64_t address, uint64_t size, const char *script_address)
{
	struct queued_step *s = append(g, &(struct request){ .op = &op_touch_page,
							     .iterations = size / PAGE_SIZE,
							     .value = address,
							     .outcome = SUCCEEDS });

	s->script_value = script_address;
	if (script_is_on())
		script_add_step(s);
}

/* A page fault in the middle of a case is an extra exit, which loosens its counts on AMD. */
static void touch_memory_once(struct guest *g)
{
	struct machine *machine = g->vcpu.machine;

	if (machine->touched_slots & BIT64(g->slot))
		return;
	/* The code and the descriptor tables lie below the areas. */
	touch(g, machine->code, machine->areas - machine->code, "GDT_ADDRESS");
	touch(g, machine_area_address(machine, g->slot), sizeof(struct area),
	      scratch_printf("AREA_ADDRESS(%u)", g->slot));
	machine->touched_slots |= BIT64(g->slot);
}

struct step *guest_queue(struct guest *g, const struct request *request)
{
	struct queued_step *s;

	if (g->unfinished || g->nr_steps >= MAX_STEPS - RESERVED_STEPS)
		guest_run(g);
	touch_memory_once(g);
	if (request->op->access == ACCESS_WRMSR && request->outcome.may_succeed)
		remember_write(g, request->ecx, request->value);
	s = append(g, request);
	if (may_start_a_counter(g, request))
		g->at_last_enable = g->account.mark;
	if (script_is_on())
		script_add_step(s);
	return &s->step;
}

void guest_queue_yield(struct guest *g)
{
	uint64_t next_list = machine_area_address(g->vcpu.machine, g->slot) + list_offset(g, true);

	append(g, &(struct request){ .op = &op_yield, .value = next_list, .outcome = SUCCEEDS });
	if (script_is_on())
		script_use_op(&op_yield);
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

void guest_leave_kernel(struct guest *g, unsigned int level)
{
	guest_queue(g, &(struct request){ .op = &op_to_user,
					  .ecx = SEGMENT_CODE(level),
					  .value = SEGMENT_DATA(level),
					  .outcome = SUCCEEDS });
}

void guest_enter_ring(struct guest *g, enum ring ring)
{
	if (ring == g->account.ring)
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
	uint64_t others = g->fixed_ctrl & ~intel_fixed_bits_by_idx(c.index, FIXED_CTRL_FIELD_MASK);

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
