// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a guest while a debugger on the host steps over each KVM_RUN with PTRACE_SINGLEBLOCK. That
 * request is the only way for user space to set the host's DEBUGCTL.BTF.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lbr.h"

/* PTRACE_SINGLEBLOCK, which older C libraries lack. */
#define SINGLEBLOCK 33

/* The signal of a system call stop, with PTRACE_O_TRACESYSGOOD. */
#define SYSCALL_STOP	  (SIGTRAP | 0x80)
#define STACK_SIZE	  65536
#define POLL_MICROSECONDS 100

enum stage {
	STARTING,
	MAY_ATTACH,
	ATTACHED,
	DONE,
};

struct debugger {
	pid_t thread;
	_Atomic enum stage stage;
	unsigned int steps;
};

static long request(long what, pid_t thread, long data)
{
	return syscall(SYS_ptrace, what, thread, 0, data);
}

static bool is_entering_kvm_run(pid_t thread)
{
	struct user_regs_struct regs;

	return !request(PTRACE_GETREGS, thread, (long)&regs) && regs.orig_rax == SYS_ioctl &&
	       regs.rsi == KVM_RUN && (long)regs.rax == -ENOSYS;
}

/* Runs the thread from one system call to the next, stepping over KVM_RUN. Returns an errno. */
static int debug(void *argument)
{
	struct debugger *d = argument;
	int status;

	while (d->stage == STARTING)
		sched_yield();
	if (request(PTRACE_SEIZE, d->thread, PTRACE_O_TRACESYSGOOD) ||
	    request(PTRACE_INTERRUPT, d->thread, 0))
		return errno;
	d->stage = ATTACHED;
	/*
	 * This process shares the traced thread's TLS, so waitpid() would change that thread's
	 * state of cancellation.
	 */
	while (syscall(SYS_wait4, d->thread, &status, __WALL, NULL) > 0 && WIFSTOPPED(status)) {
		int signal = WSTOPSIG(status);
		/* The bits above 15 are set for a ptrace event, such as PTRACE_INTERRUPT's stop. */
		bool is_ours = signal == SIGTRAP || status >> 16;

		if (signal != SYSCALL_STOP) {
			request(PTRACE_SYSCALL, d->thread, is_ours ? 0 : signal);
		} else if (d->stage == DONE) {
			break;
		} else if (is_entering_kvm_run(d->thread) && !request(SINGLEBLOCK, d->thread, 0)) {
			d->steps++;
		} else {
			request(PTRACE_SYSCALL, d->thread, 0);
		}
	}
	request(PTRACE_DETACH, d->thread, 0);
	return 0;
}

int guest_run_under_debugger(struct guest *g)
{
	static char stack[STACK_SIZE] __attribute__((aligned(16)));
	struct debugger d = { .thread = (pid_t)syscall(SYS_gettid) };
	/*
	 * No thread may trace its own process, and fork() would write-protect every guest's memory.
	 * So the debugger is a process that shares this one's memory.
	 */
	pid_t pid = clone(debug, stack + STACK_SIZE, CLONE_VM | CLONE_FILES, &d), ended = 0;
	int status = 0;

	if (pid < 0)
		return errno;
	prctl(PR_SET_PTRACER, pid);
	d.stage = MAY_ATTACH;
	while (d.stage != ATTACHED && !(ended = waitpid(pid, &status, __WALL | WNOHANG)))
		usleep(POLL_MICROSECONDS);
	if (!ended) {
		guest_run(g);
		d.stage = DONE;
		TEMP_FAILURE_RETRY(waitpid(pid, &status, __WALL));
	}
	prctl(PR_SET_PTRACER, 0);
	return d.steps ? 0 : WEXITSTATUS(status) ?: EIO;
}
