// SPDX-License-Identifier: GPL-2.0-only
/* Moves bytes between the lab's agent and the launcher. */
#include "pmu.h"

#include <poll.h>

#include "hostcall_abi.h"
#include "qemu/units.h"
#include "sysemu/cpu-timers.h"

/* The physical address at which Linux is loaded, and an upper bound on its size. */
#define KERNEL_ADDRESS (16 * MiB)
#define KERNEL_SIZE    (112 * MiB)

static uint8_t buffer[HOSTCALL_MAX_SIZE];

static ssize_t write_output(CPUState *cpu, uint64_t address, size_t size)
{
	if (cpu_memory_rw_debug(cpu, address, buffer, size, false) ||
	    qemu_write_full(lab_config.output_fd, buffer, size) != (ssize_t)size)
		return HOSTCALL_FAILED;
	return (ssize_t)size;
}

static ssize_t read_from(int fd, CPUState *cpu, uint64_t address, size_t size)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };
	ssize_t got;

	/* Without a descriptor, as while a snapshot is taken, the agent waits. */
	if (poll(&input, 1, 0) <= 0)
		return HOSTCALL_AGAIN;
	got = read(fd, buffer, size);
	if (got < 0)
		return errno == EAGAIN || errno == EINTR ? HOSTCALL_AGAIN : HOSTCALL_FAILED;
	return cpu_memory_rw_debug(cpu, address, buffer, got, true) ? HOSTCALL_FAILED : got;
}

static ssize_t replace_in_kernel(CPUState *cpu, uint64_t address, size_t size)
{
	hwaddr length = KERNEL_SIZE;
	size_t half = size / 2;
	ssize_t replaced = 0;
	uint8_t *kernel, *at;

	if (!half || cpu_memory_rw_debug(cpu, address, buffer, size, false))
		return HOSTCALL_FAILED;
	kernel = cpu_physical_memory_map(KERNEL_ADDRESS, &length, false);
	for (at = kernel; (at = memmem(at, kernel + length - at, buffer, half)); at += half) {
		cpu_physical_memory_write(KERNEL_ADDRESS + (at - kernel), buffer + half, half);
		replaced += (ssize_t)half;
	}
	cpu_physical_memory_unmap(kernel, length, false, 0);
	return replaced;
}

static ssize_t store_instruction_count(CPUState *cpu, uint64_t address, size_t size)
{
	uint32_t could_do_io = cpu->can_do_io;
	uint64_t count;

	if (!icount_enabled() || size != sizeof(count))
		return HOSTCALL_FAILED;
	/* QEMU refuses to give the count in mid-block. This gives it as of the block's end. */
	cpu->can_do_io = true;
	count = icount_get_raw();
	cpu->can_do_io = could_do_io;
	if (cpu_memory_rw_debug(cpu, address, &count, size, true))
		return HOSTCALL_FAILED;
	return (ssize_t)size;
}

/* BTF is set as the job starts: a boot resets the CPUs, and snapshots are taken with no --fault. */
static void set_host_btf(void)
{
	for (CPUState *cpu = first_cpu; cpu && lab_config.host_btf; cpu = CPU_NEXT(cpu))
		X86_CPU(cpu)->env.lab.pmu.debugctl |= DEBUGCTL_BTF;
}

uint32_t lab_hostcall(CPUX86State *env)
{
	uint32_t size = env->regs[R_EDX];

	if (size > sizeof(buffer))
		return HOSTCALL_FAILED;

	switch ((uint32_t)env->regs[R_ECX]) {
	case HOSTCALL_WRITE:
		return write_output(env_cpu(env), env->regs[R_ESI], size);
	case HOSTCALL_READ_JOB:
		set_host_btf();
		return read_from(lab_config.job_fd, env_cpu(env), env->regs[R_ESI], size);
	case HOSTCALL_READ_INPUT:
		return read_from(lab_config.input_fd, env_cpu(env), env->regs[R_ESI], size);
	case HOSTCALL_REPLACE:
		return replace_in_kernel(env_cpu(env), env->regs[R_ESI], size);
	case HOSTCALL_INSTRUCTIONS:
		return store_instruction_count(env_cpu(env), env->regs[R_ESI], size);
	default:
		return HOSTCALL_FAILED;
	}
}
