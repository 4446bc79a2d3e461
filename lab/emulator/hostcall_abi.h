/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the lab's agent talks to the launcher without any driver in the kernel: CPUID, outside a
 * guest, with EAX = HOSTCALL_LEAF, ECX = the operation, RSI = a resident buffer and EDX = its
 * size. EAX returns the number of bytes moved, or a negative value from below.
 */
#ifndef LAB_HOSTCALL_ABI_H
#define LAB_HOSTCALL_ABI_H

#define HOSTCALL_LEAF	  0x4c414221 /* "LAB!" */
#define HOSTCALL_MAX_SIZE 65536

enum hostcall_op {
	HOSTCALL_WRITE = 1,
	/* Reads never block, and return 0 at the end. */
	HOSTCALL_READ_JOB,
	HOSTCALL_READ_INPUT,
	/* Replaces the buffer's first half with its second, wherever the kernel's image has it. */
	HOSTCALL_REPLACE,
	/* Stores a uint64_t: the instructions that all CPUs have executed. Needs QEMU's -icount. */
	HOSTCALL_INSTRUCTIONS,
};

enum hostcall_error {
	HOSTCALL_FAILED = -1,
	HOSTCALL_AGAIN = -2,
};

#endif
