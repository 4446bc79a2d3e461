/* SPDX-License-Identifier: GPL-2.0-only */
/* KVM's perf events belong to a thread, so on a new one the old VMs hold no counter. */
#ifndef VPMU_NEW_THREAD_H
#define VPMU_NEW_THREAD_H

/*
 * Returns when @work has. *@stack is NULL at first, and then keeps the stack for the next thread:
 * glibc would free its pages each time, which interrupts every CPU that the process has run on.
 */
void run_on_new_thread(void **stack, void *(*work)(void *), void *arg);

#endif
