/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts every ioctl in the trace, the framework's too. */
#ifndef VPMU_IOCTL_TRACE_H
#define VPMU_IOCTL_TRACE_H

#include <stdbool.h>

/* Keeps errno. */
void ioctl_trace(int fd, unsigned long request, const void *arg, int result);
/* For this thread. The run loop leaves its ioctls out, and says itself what they did. */
void ioctl_trace_pause(bool paused);

/* @vcpu is -1 for the VM itself. */
void ioctl_trace_name(int fd, unsigned int vm, int vcpu);
/* "vm1" or "vm1.vcpu0". It lasts until the next call. */
const char *ioctl_trace_label(int fd);

#endif
