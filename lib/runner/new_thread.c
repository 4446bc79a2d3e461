// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a function on a new thread. KVM's perf events belong to the thread that ran the vCPU, so on
 * a new thread the VMs of earlier cases hold no hardware counter.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/limits.h"
#include "runner/worker.h"

#define STACK_SIZE (8 << 20)

void run_on_new_thread(void **stack, void *(*work)(void *), void *arg)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int error;

	if (!*stack) {
		*stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
		if (*stack == MAP_FAILED || mprotect(*stack, getpagesize(), PROT_NONE))
			exit_for_lack_of_resource("cannot map a stack", errno);
	}
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, *stack, STACK_SIZE);
	error = pthread_create(&thread, &attributes, work, arg);
	if (error)
		exit_for_lack_of_resource("cannot start a thread", error);
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}
