// SPDX-License-Identifier: GPL-2.0-only
#include "case/account.h"

static struct ring_work *work_here(struct account *account)
{
	return &account->done.in[WORK_PLACE(account->level, account->ring)];
}

static struct ring_work *work_in_kernel(struct account *account)
{
	return &account->done.in[WORK_PLACE(account->level, RING_KERNEL)];
}

static void retire(struct ring_work *work, uint64_t instructions, uint64_t branches)
{
	work->instructions += instructions;
	work->branches += branches;
}

/* A mediated vPMU may pass any register through, but for those that the event filter guards. */
static bool may_be_direct(const struct request *request)
{
	const struct op *op = request->op;
	uint32_t msr = request->ecx;

	if (op->forced)
		return false;
	if (op->access != ACCESS_RDMSR && op->access != ACCESS_WRMSR)
		return op->access == ACCESS_RDPMC || op->is_rdpmc;
	return msr_belongs_to_pmu(msr) && msr_selector_index(msr) < 0 &&
	       msr != MSR_CORE_PERF_FIXED_CTR_CTRL;
}

static void add_fault(struct account *account)
{
	retire(work_in_kernel(account), FAULT_INSTRUCTIONS, FAULT_BRANCHES);
	account->done.faults++;
}

static void add_crossing(struct account *account, const struct op *op)
{
	/* Whichever way a ring is crossed, the code that does it is in ring 0. */
	retire(work_in_kernel(account), op->instructions, op->branches);
	account->done.crossings++;
	account->ring = op->transfer == TRANSFER_TO_USER ? RING_USER : RING_KERNEL;
	retire(work_here(account), LOOP_INSTRUCTIONS + STORE_INSTRUCTIONS, LOOP_BRANCHES);
}

static void retire_level_change(struct account *account, const struct op *op)
{
	retire(work_here(account), op->instructions, op->branches);
	account->done.nested_entries += op->transfer == TRANSFER_TO_L2;
}

/* The mark is where the change takes effect, which may start or stop a counter. */
static void add_level_change(struct account *account, const struct op *op)
{
	if (op->counts_in_l1)
		retire_level_change(account, op);
	account->mark = account->done;
	account->level = op->transfer == TRANSFER_TO_L2 ? NESTING_L2 : NESTING_L1;
	account->ring = RING_KERNEL;
	work_here(account)->entries += op->exits;
	account->exits += op->exits;
	if (!op->counts_in_l1)
		retire_level_change(account, op);
}

static void add_loop(struct ring_work *work, const struct op *op, uint64_t iterations)
{
	uint64_t instructions = iterations * (op->instructions + LOOP_INSTRUCTIONS);
	uint64_t branches = iterations * (op->branches + LOOP_BRANCHES);

	retire(work, instructions + STORE_INSTRUCTIONS, branches);
	if (iterations > 1) {
		work->loop_instructions += instructions;
		work->loop_branches += branches;
	}
	work->cache_misses += iterations * op->cache_misses;
	work->coin_flips += iterations * op->coin_flips;
}

void account_add(struct account *account, const struct request *request)
{
	const struct op *op = request->op;
	bool faults = !request->outcome.may_succeed, direct = may_be_direct(request);
	/* A fault ends its step in the first iteration. */
	uint64_t iterations = faults ? 1 : request->iterations ?: 1;
	bool may_not_exit = direct && (account->mediated || (faults && op->access == ACCESS_RDPMC &&
							     account->rdpmc_faults_first));
	uint64_t exits = may_not_exit ? 0 : iterations * op->exits;
	struct ring_work *work = work_here(account);

	retire(work, DISPATCH_INSTRUCTIONS, DISPATCH_BRANCHES);
	account->mark = account->done;
	account->may_write_directly = direct && op->access == ACCESS_WRMSR;
	if (op->transfer == TRANSFER_TO_L2 || op->transfer == TRANSFER_TO_L1) {
		add_level_change(account, op);
		return;
	}

	/* Even to inject a fault, KVM enters the ring that exited. */
	work->entries += exits;
	account->exits += exits;
	if (faults)
		add_fault(account);
	else if (op->transfer != TRANSFER_NONE)
		add_crossing(account, op);
	else
		add_loop(work, op, iterations);
	if (!faults) {
		account->done.faults += iterations * op->traps;
		if (!op->traps && op_may_single_step(op))
			account->done.possible_traps += iterations;
		account->done.crossings += iterations * op->system_calls * 2;
	}
}
