// SPDX-License-Identifier: GPL-2.0-only
#include "runner/new_thread.h"

#include <pthread.h>

#include "host/limits.h"

void run_on_new_thread(void *(*work)(void *), void *arg)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, work, arg);

	if (error)
		give_up_for_lack("cannot start a thread", error);
	pthread_join(thread, NULL);
}
