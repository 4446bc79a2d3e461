// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which instructions retire. Translated code reports each start; the instruction in
 * flight retires when the CPU moves on, unless a fault, an exit or a restart abandons it first.
 */
#include "pmu.h"

#define UNKNOWN_IP UINT64_MAX

/* Translated code reports instructions only while something watches them. */
void lab_update_tracing(CPUX86State *env)
{
	const struct lab_pmu *pmu = &env->lab.pmu;

	if (pmu->running_in_kernel || pmu->running_in_user || pmu->steps_to_pmi ||
	    env->lab.ibs.running || lab_lbr_is_recording(env))
		env->hflags |= HF_LAB_TRACE_MASK;
	else
		env->hflags &= ~HF_LAB_TRACE_MASK;
}

/* @next_ip is UNKNOWN_IP for an INT n, which has yet to find its handler. */
static bool retire_before(CPUX86State *env, uint64_t next_ip)
{
	struct lab_flight *flight = &env->lab.flight;
	struct lab_step step;
	bool raised;

	if (!flight->valid)
		return false;
	flight->valid = false;
	lab_pipeline_run(env, next_ip, &step);
	if (lab_lbr_is_recording(env) && next_ip != UNKNOWN_IP)
		lab_lbr_add(env, &step, next_ip);
	env->lab.pebs.next_ip = next_ip;
	raised = env->lab.ibs.running && lab_ibs_add(env, &step);
	raised |= lab_counters_add(env, &step);
	return lab_quirks_follow(env, &step) || raised;
}

/* The caller must have env->eip up to date. Returns whether an interrupt may have been raised. */
bool lab_retire(CPUX86State *env)
{
	return retire_before(env, env->eip);
}

/* A branch instruction that the running code does not contain, in that code's ring. */
bool lab_retire_phantom_branch(CPUX86State *env)
{
	struct lab_step step;

	if (!(env->hflags & HF_LAB_TRACE_MASK))
		return false;
	lab_pipeline_run_phantom_branch(env, &step);
	return lab_counters_add(env, &step);
}

void lab_abandon(CPUX86State *env)
{
	env->lab.flight.valid = false;
}

void lab_exception(CPUX86State *env, int vector)
{
	/* #DB comes between instructions; any other exception is the fault of the one in flight. */
	if (vector == EXCP01_DB)
		lab_retire(env);
	else
		lab_abandon(env);
	env->lab.pebs.retrying = 0;
}

void lab_begin_event(CPUX86State *env)
{
	env->lab.event_ip = env->eip;
	retire_before(env, UNKNOWN_IP);
}

void lab_event_delivered(CPUX86State *env, int vector, bool software)
{
	lab_lbr_add_event(env, vector, env->lab.event_ip);
	lab_quirk_event(env, software);
}

/* Returns only if the trap is due. Instructions are described only in a guest, or while tracing. */
void lab_single_step(CPUX86State *env)
{
	if ((env->lab.pmu.debugctl & DEBUGCTL_BTF) && lab_in_guest(env) &&
	    !(env->lab.insn & LAB_INSN_BRANCH))
		cpu_loop_exit(env_cpu(env));
}

void lab_halt(CPUX86State *env)
{
	lab_retire(env);
	lab_counters_flush_pmi(env);
	env->lab.pipeline.halted = true;
}

/* Inside a block env->eip lags behind, by a distance that the translator knows. */
void helper_lab_begin_insn(CPUX86State *env, target_ulong eip_lag)
{
	uint64_t ip = env->eip + eip_lag;

	/* Leave the block, so that the interrupt comes before this instruction. */
	if (retire_before(env, ip))
		cpu_loop_exit_restore(env_cpu(env), GETPC());
	if (env->lab.pebs.waiting)
		lab_pebs_retry(env, GETPC());

	env->lab.flight = (struct lab_flight){
		.valid = true,
		.user = env->hflags & HF_CPL_MASK,
		.insn = env->lab.insn,
		.ip = ip,
	};
}
