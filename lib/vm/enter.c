// SPDX-License-Identifier: GPL-2.0-only
/* The one loop around KVM_RUN. It may be on a vCPU's thread, so it judges and traces nothing. */
#include "vm/internal.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "host/limits.h"
#include "vm/ioctl_trace.h"

#define LONG_HALT_CHECK_NANOSECONDS 3000000
/* Well past the 200 microseconds for which KVM polls before it schedules a vCPU out. */
#define BRIEF_HALT_CHECK_NANOSECONDS 600000

unsigned int guest_step_at(const struct guest *g, uint64_t r15)
{
	uint16_t offset =
		r15 - machine_area_address(g->vcpu.machine, g->slot) - list_offset(g, false);

	return offset % STEP_SIZE || offset / STEP_SIZE > g->nr_steps ? 0 : offset / STEP_SIZE;
}

unsigned int guest_current_step(struct guest *g)
{
	struct kvm_regs regs = { 0 };

	ioctl_trace_pause(true);
	ioctl(g->vcpu.kvm->fd, KVM_GET_REGS, &regs);
	ioctl_trace_pause(false);
	return guest_step_at(g, regs.r15);
}

/* The step in which the guest left KVM_RUN, if a trace wants to know. */
static struct queued_step *step_to_trace(struct guest *g)
{
	unsigned int index = trace_is_wanted() ? guest_current_step(g) : 0;

	return index ? g->steps[index] : NULL;
}

static void interrupt_kvm_run(int signal)
{
	(void)signal;
}

/* A timer that interrupts this thread's KVM_RUN, to see whether the vCPU is halted. */
struct halt_watch {
	timer_t timer;
	long nanoseconds;
	unsigned int sightings;
};

static void set_period(struct halt_watch *watch, long nanoseconds)
{
	struct timespec period = { .tv_nsec = nanoseconds };

	watch->nanoseconds = nanoseconds;
	timer_settime(watch->timer, 0, &(struct itimerspec){ period, period }, NULL);
}

static struct halt_watch watch_for_halts(long nanoseconds)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGALRM,
				  ._sigev_un._tid = gettid() };
	struct halt_watch watch = { 0 };
	sigset_t alarm;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt_kvm_run }, NULL);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
	if (timer_create(CLOCK_MONOTONIC, &event, &watch.timer))
		give_up_for_lack("cannot make a timer", errno);
	set_period(&watch, nanoseconds);
	return watch;
}

/*
 * A vCPU seen halted once may have been about to wake. KVM_RUN looks for a reason to wake before it
 * looks for signals, so one that is seen halted twice has none, however slow the host is.
 */
static void wake_if_asleep(struct guest *g, struct halt_watch *watch)
{
	struct queued_step *step;
	struct kvm_mp_state state;

	vcpu_mp_state_get(g->vcpu.kvm, &state);
	watch->sightings = state.mp_state == KVM_MP_STATE_HALTED ? watch->sightings + 1 : 0;
	/* On a slow host, brief periods could leave the guest no time to run. */
	if (!watch->sightings && watch->nanoseconds < LONG_HALT_CHECK_NANOSECONDS)
		set_period(watch, 2 * watch->nanoseconds);
	if (watch->sightings < 2)
		return;
	watch->sightings = 0;
	g->sleeps++;
	state.mp_state = KVM_MP_STATE_RUNNABLE;
	vcpu_mp_state_set(g->vcpu.kvm, &state);
	step = step_to_trace(g);
	if (step)
		step->wakings++;
}

static enum stop classify_exit(const struct kvm_run *run)
{
	if (run->exit_reason == KVM_EXIT_MMIO &&
	    run->mmio.phys_addr / PAGE_SIZE == MMIO_DEVICE / PAGE_SIZE)
		return STOP_AT_DEVICE;
	if (run->exit_reason != KVM_EXIT_IO)
		return STOP_DIED;
	switch (run->io.port) {
	case PORT_YIELD:
		return STOP_YIELDED;
	case PORT_DEVICE:
		return STOP_AT_DEVICE;
	case PORT_STORM:
		return STOP_PMI_STORM;
	default:
		return STOP_DIED;
	}
}

static void complete_device_access(struct guest *g)
{
	struct queued_step *step = step_to_trace(g);

	g->device_accesses++;
	if (step)
		step->device_exits++;
}

/* @watch is NULL where no step halts. */
static enum stop run_until_stopped(struct guest *g, struct halt_watch *watch)
{
	for (;;) {
		enum stop stop;

		ioctl_trace_pause(true);
		g->run_error = __vcpu_run(g->vcpu.kvm) ? errno : 0;
		if (g->run_error == EINTR) {
			if (watch)
				wake_if_asleep(g, watch);
			continue;
		}
		stop = g->run_error ? STOP_DIED : classify_exit(g->vcpu.kvm->run);
		if (stop == STOP_AT_DEVICE)
			complete_device_access(g);
		if (stop != STOP_AT_DEVICE || g->stop_at_device)
			return stop;
	}
}

static enum stop run_through_halt(struct guest *g)
{
	uint64_t asleep = vcpu_time_asleep(&g->vcpu);
	struct halt_watch watch = watch_for_halts(g->halts_long ? LONG_HALT_CHECK_NANOSECONDS :
								  BRIEF_HALT_CHECK_NANOSECONDS);
	unsigned int sleeps = g->sleeps;
	enum stop stop = run_until_stopped(g, &watch);

	timer_delete(watch.timer);
	/* Merely leaving KVM_RUN to look may have been what woke it. It slept all the same. */
	if (g->sleeps == sleeps && vcpu_time_asleep(&g->vcpu) != asleep)
		g->sleeps++;
	return stop;
}

static long count_preemptions(const struct guest *g)
{
	struct rusage usage = { 0 };

	if (g->t->try_state->watches_preemptions && g->t->try_state->has_armed)
		getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

void guest_enter(struct guest *g)
{
	long preemptions = count_preemptions(g);

	g->first_cpu = sched_getcpu();
	g->stop = g->halts ? run_through_halt(g) : run_until_stopped(g, NULL);
	g->last_cpu = sched_getcpu();
	g->was_preempted = count_preemptions(g) > preemptions;
	ioctl_trace_pause(false);
}
