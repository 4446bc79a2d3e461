// SPDX-License-Identifier: GPL-2.0-only
/* Under -icount the core runs at the TSC's rate: a cycle is a tick, and takes 2 ns. */
#include "pmu.h"

#include "qemu/seqlock.h"
#include "sysemu/cpu-timers.h"

#include "softmmu/timers-state.h"

#define NANOSECONDS_PER_CYCLE 2

uint64_t lab_tsc(void)
{
	return cpus_get_elapsed_ticks() / (icount_enabled() ? NANOSECONDS_PER_CYCLE : 1);
}

/* QEMU charges every instruction the same time. This adds what a slow one takes beyond that. */
void lab_clock_add_cycles(unsigned int cycles)
{
	if (!icount_enabled())
		return;
	seqlock_write_lock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
	qatomic_set_i64(&timers_state.qemu_icount_bias,
			timers_state.qemu_icount_bias + (int64_t)cycles * NANOSECONDS_PER_CYCLE);
	seqlock_write_unlock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
}

/* Unlike lab_tsc(), this may be called in the middle of a translated block. */
uint64_t lab_read_tsc(CPUX86State *env)
{
	CPUState *cpu = env_cpu(env);
	uint32_t could_do_io = cpu->can_do_io;
	uint64_t tsc;

	/* With -icount this gives the time at the end of the block, which is close enough. */
	cpu->can_do_io = true;
	tsc = lab_tsc();
	cpu->can_do_io = could_do_io;
	return tsc;
}
