/* SPDX-License-Identifier: GPL-2.0-only */
/* Ops: the code that a guest runs, each with an account of what one iteration retires. */
#ifndef VPMU_OPS_H
#define VPMU_OPS_H

#include <stdbool.h>
#include <string.h>

#include "vpmu/abi.h"
#include "vpmu/events.h"

/* What an op does to the register that its step's ECX names, with the value in EDX:EAX. */
enum op_access {
	ACCESS_NONE,
	ACCESS_RDMSR,
	ACCESS_WRMSR,
	ACCESS_RDPMC,
	/* ECX is one of vpmu/nested_fields.h. The last writes a value of the op's own. */
	ACCESS_READ_FIELD,
	ACCESS_WRITE_FIELD,
	ACCESS_FILL_FIELD,
};

/*
 * Where an op takes the guest. To another ring: the op's own account leaves out the instruction
 * that crosses. To another level: that ends the step, and the account is of all until the next
 * step.
 */
enum op_transfer {
	TRANSFER_NONE,
	TRANSFER_TO_USER,
	TRANSFER_TO_KERNEL,
	TRANSFER_TO_L2,
	TRANSFER_TO_L1,
};

struct op {
	const char *code;
	const char *name;
	unsigned int instructions, branches;
	unsigned int exits;
	unsigned int cache_misses, coin_flips;
	unsigned int traps;	   /* exceptions that it takes and returns from, such as a #DB */
	unsigned int system_calls; /* of the host's own kernel. Not in .instructions */
	bool unprivileged;	   /* a process can run it too, with the same result */
	bool halts;
	bool halts_briefly; /* the VMM wakes it after about 1 ms, and not 6 */
	bool is_rdpmc;	    /* its exit is an RDPMC's, which a mediated vPMU may not intercept */
	bool forced;	    /* KVM emulates its access, so there is always an exit */
	enum op_access access;
	enum op_transfer transfer;
	const char *id, *text; /* GUEST_OP's first two arguments, for reproducers */
	bool counts_in_l1;     /* an entry to L2 that is counted before it takes effect */
};

static inline bool op_reads_register(const struct op *op)
{
	return op->access == ACCESS_RDMSR || op->access == ACCESS_RDPMC;
}

static inline bool op_accesses_field(const struct op *op)
{
	return op->access >= ACCESS_READ_FIELD;
}

/* POPF is how an op sets the trap flag. A #DB in a list of steps with no such op fails the case. */
static inline bool op_may_single_step(const struct op *op)
{
	return op->text && strstr(op->text, "popf");
}

/* The body may use any register but R8, R14 and R15, and must leave RSP as it found it. */
/* clang-format off */
#define GUEST_OP(symbol, body, ...)		\
	GUEST_LOOP(symbol##_code, body);	\
	extern const char symbol##_code[];	\
	const struct op symbol = { .id = #symbol, .text = (body), .code = symbol##_code, __VA_ARGS__ }
/* clang-format on */

/* Workloads that cause no exit. Each iteration of op_loop has one branch. */
extern const struct op op_loop, op_cache_miss, op_coin_flip;
/* The one of those that causes @event most often. */
const struct op *workload_for_event(enum event_id event);

extern const struct op op_cpuid, op_cpuid_leaf, op_rdtsc, op_cli, op_sti, op_sti_hlt, op_hlt;
extern const struct op op_brief_hlt;
extern const struct op op_port_out, op_rdmsr, op_wrmsr, op_rdpmc;
extern const struct op op_emulated_rdmsr, op_emulated_wrmsr, op_emulated_rdpmc;
extern const struct op op_emulated_nop, op_emulated_jump;
extern const struct op op_allow_user_rdpmc, op_forbid_user_rdpmc;

/* Only lib/vm uses these. */
extern const struct op op_yield, op_touch_page, op_to_user, op_to_kernel;

#endif
