// SPDX-License-Identifier: GPL-2.0-only
#include "runner/new_thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/limits.h"

#define STACK_SIZE (8 << 20)

static void *map_stack(void)
{
	void *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	if (stack == MAP_FAILED || mprotect(stack, getpagesize(), PROT_NONE))
		give_up_for_lack("cannot map a stack", errno);
	return stack;
}

void run_on_new_thread(void **stack, void *(*work)(void *), void *arg)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int error;

	if (!*stack)
		*stack = map_stack();
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, *stack, STACK_SIZE);
	error = pthread_create(&thread, &attributes, work, arg);
	if (error)
		give_up_for_lack("cannot start a thread", error);
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}
