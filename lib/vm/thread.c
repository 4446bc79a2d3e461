// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread that runs one vCPU. KVM ties a vCPU's perf events to the thread that runs it, so two
 * vCPUs that count at the same time need a thread each, as in any VMM.
 */
#include "vm/internal.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "host/limits.h"

#define STACK_SIZE (256 << 10)

struct vcpu_thread {
	pthread_t id;
	sem_t go, done;
	struct guest *guest; /* NULL tells the thread to end */
};

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) && errno == EINTR)
		;
}

static void *serve(void *arg)
{
	struct vcpu_thread *thread = arg;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (wait_for(&thread->go); thread->guest; wait_for(&thread->go)) {
		guest_enter(thread->guest);
		sem_post(&thread->done);
	}
	return NULL;
}

struct vcpu_thread *vcpu_thread_new(void)
{
	struct vcpu_thread *thread = xcalloc(1, sizeof(*thread));
	pthread_attr_t attributes;
	int error;

	sem_init(&thread->go, 0, 0);
	sem_init(&thread->done, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	error = pthread_create(&thread->id, &attributes, serve, thread);
	if (error)
		give_up_for_lack("cannot start a thread", error);
	pthread_attr_destroy(&attributes);
	return thread;
}

void vcpu_thread_start(struct vcpu_thread *thread, struct guest *g)
{
	thread->guest = g;
	sem_post(&thread->go);
}

void vcpu_thread_wait(struct vcpu_thread *thread)
{
	wait_for(&thread->done);
}

void vcpu_thread_free(struct vcpu_thread *thread)
{
	thread->guest = NULL;
	sem_post(&thread->go);
	pthread_join(thread->id, NULL);
	free(thread);
}
