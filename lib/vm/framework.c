// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the kernel's KVM selftests framework fit to run unattended, and on kernels older than
 * itself. Also gives the small VMM of lib/vm/shared the suite's way to allocate and to give up.
 */
#include "vm/internal.h"

#include "host/probe.h"
#include "util/exit_status.h"

long must(long result, const char *what)
{
	if (result < 0)
		exit_for_lack_of_resource(what, errno);
	return result;
}

void *allocate(size_t size)
{
	return xcalloc(1, size);
}

/* Replaces the framework's own, which runs a shell and may exit with the status for a skip. */
void test_assert(bool exp, const char *exp_str, const char *file, unsigned int line,
		 const char *fmt, ...)
{
	va_list args;

	if (exp)
		return;
	fprintf(stderr, "%s:%u: %s: ", basename(file), line, exp_str);
	va_start(args, fmt);
	vfprintf(stderr, fmt ?: "failed", args);
	va_end(args);
	_exit(EXIT_SUITE_ERROR);
}

int __real_ioctl(int fd, unsigned long request, ...);
int __wrap_ioctl(int fd, unsigned long request, ...);

/* The linker's --wrap sends every ioctl() of the binary here. */
int __wrap_ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *arg;
	int result;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);

	/*
	 * The framework insists on the memory ioctl of Linux 6.8. With no guest_memfd in use the
	 * older ioctl does the same, and its argument is the start of the newer one's.
	 */
	if (request == KVM_CHECK_EXTENSION && arg == (void *)KVM_CAP_USER_MEMORY2)
		arg = (void *)KVM_CAP_USER_MEMORY;
	else if (request == KVM_SET_USER_MEMORY_REGION2)
		request = KVM_SET_USER_MEMORY_REGION;
	/* Any signal makes KVM give up on a new VM, even the one that Ctrl-Z sends. */
	do
		result = __real_ioctl(fd, request, arg);
	while (request == KVM_CREATE_VM && result < 0 && errno == EINTR);
	ioctl_trace(fd, request, arg, result);
	return result;
}
