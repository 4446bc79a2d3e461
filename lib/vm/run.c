// SPDX-License-Identifier: GPL-2.0-only
/* Hands a list of steps to a guest, and takes back what came of them. */
#include "vm/internal.h"

static void empty_list(struct guest *g)
{
	g->steps_before += g->nr_steps;
	g->nr_steps = g->nr_traced = 0;
	g->exits_accounted = g->account.exits;
	g->halts = g->halts_long = g->unfinished = false;
}

void guest_boot(struct guest *g)
{
	vcpu_boot(&g->vcpu, g->slot);
	empty_list(g);
	g->odd_list = false;
	g->account.ring = RING_KERNEL;
	g->pmis_seen = g->pmis_traced = 0;
}

static bool has_steps_to_run(const struct guest *g)
{
	return g->nr_steps && !g->dead;
}

/* @verb is the function that does as much in a reproducer. */
static void start(struct guest *g, const char *verb)
{
	uint64_t exits = 0;

	if (!has_steps_to_run(g))
		return;
	if (!g->unfinished) {
		guest_queue_yield(g);
		for (unsigned int i = 1; i <= g->nr_steps; i++)
			guest_list(g)[i] = g->steps[i]->step;
		exits = g->account.exits - g->exits_accounted;
	}
	if (g->halts)
		SCRIPT("watch_for_halts(%s)", name_in_reproducer(g));
	SCRIPT("%s(%s, /* exits */ %lu)", verb, name_in_reproducer(g), exits);
	TRACE("VMM", "KVM_RUN on %s%s", vcpu_label(&g->vcpu),
	      g->thread ? ", by its own thread" : "");
	trace_steps_pending(g);
	if (g->thread)
		vcpu_thread_start(g->thread, g);
	else
		guest_enter(g);
}

static void add_guest_activity(struct guest *g, uint64_t exits, uint64_t pmis)
{
	struct guest_activity *guest_activity = &g->t->try_state->guest_activity;
	struct work work = { 0 };

	work_add_between(&work, &g->work_exposed, &g->account.done);
	g->work_exposed = g->account.done;
	for (int place = 0; place < NR_WORK_PLACES; place++)
		guest_activity->instructions += work.in[place].instructions;
	guest_activity->transitions += exits + work.faults + work.crossings + pmis;
	guest_activity->pmis += pmis;
}

static void account_for_noise(struct guest *g)
{
	uint64_t exits = vcpu_new_exits(&g->vcpu), planned = g->account.exits - g->exits_accounted;
	uint64_t pmis = pmis_logged(g);

	add_guest_activity(g, exits, pmis - g->pmis_seen);
	if (exits > planned)
		g->noise.extra_exits += exits - planned;
	else
		g->noise.missing_exits += planned - exits;
	g->extra_exits_after[g->nr_runs++ % KEPT_RUNS] = g->noise.extra_exits;
	if (pmis && !g->pmis_seen)
		g->first_pmi = pmi_place(g, 1);
	g->noise.pmis += pmis - g->pmis_seen;
	g->noise.handler_writes += (pmis - g->pmis_seen) * g->area->pmi.nr_writes;
	g->pmis_seen = pmis;
	TRACE("VMM", "KVM_RUN on %s is over, after %lu VM exits; its steps cause %lu",
	      vcpu_label(&g->vcpu), exits, planned);
}

static void finish(struct guest *g)
{
	if (has_steps_to_run(g)) {
		if (g->thread)
			vcpu_thread_wait(g->thread);
		test_ran_on(g->t, g->first_cpu);
		test_ran_on(g->t, g->last_cpu);
		g->t->try_state->was_preempted |= g->was_preempted && !test_has_verdict(g->t);
		g->unfinished = g->stop == STOP_AT_DEVICE;
		if (g->unfinished) {
			if (trace_is_on())
				trace_unfinished_step(g, guest_current_step(g));
			return;
		}
		g->dead = g->stop != STOP_YIELDED;
		if (g->dead)
			guest_judge_death(g);
		else
			guest_judge_steps(g);
		account_for_noise(g);
		g->odd_list = !g->odd_list;
	}
	empty_list(g);
}

void guest_start(struct guest *g)
{
	start(g, "start");
}

void guest_wait(struct guest *g)
{
	if (has_steps_to_run(g)) {
		SCRIPT("finish(%s)", name_in_reproducer(g));
		TRACE("VMM", "waits for %s", vcpu_label(&g->vcpu));
		trace_steps_pending(g);
	}
	finish(g);
}

void guest_run(struct guest *g)
{
	start(g, "run");
	finish(g);
}

void guest_run_to_locate_exits(struct guest *g)
{
	if (g->t->try_state->splits_runs)
		guest_run(g);
}

void guest_run_to_device(struct guest *g)
{
	g->stop_at_device = true;
	start(g, "run_to_device");
	finish(g);
	g->stop_at_device = false;
}

void expect_shutdown(struct guest *g, const char *why)
{
	struct quantity reason;

	if (!has_steps_to_run(g))
		return;
	start(g, "start");
	reason = OBSERVED(g->vcpu.kvm->run->exit_reason, NULL, "reason", "%s->run->exit_reason",
			  name_in_reproducer(g));
	EXPECT_THAT(g->t, "guest.shutdown", IS_EXACTLY(reason, KVM_EXIT_SHUTDOWN),
		    TEXT("KVM_EXIT_SHUTDOWN: %s", why),
		    g->stop == STOP_YIELDED ? "the guest went on" : exit_reason_str(reason.n));
	guest_drop(g);
}

struct noise guest_noise_now(const struct guest *g)
{
	struct noise noise = g->noise;

	noise.ticks = rdtsc();
	return noise;
}

uint64_t guest_exits(const struct guest *g)
{
	return g->vcpu.exits;
}

struct quantity observe_sleeps(struct guest *g)
{
	guest_run(g);
	return OBSERVED(g->sleeps, "sleeps", "sleeps", "%s->sleeps", name_in_reproducer(g));
}

struct quantity observe_device_accesses(struct guest *g)
{
	guest_run(g);
	return OBSERVED(g->device_accesses, "accesses", "accesses", "%s->device_accesses",
			name_in_reproducer(g));
}

struct quantity observe_ticks(struct guest *g)
{
	guest_run(g);
	script.may_be_disturbed = true;
	return OBSERVED(rdtsc(), "TSC ticks", "ticks", "noise_now(%s).ticks",
			name_in_reproducer(g));
}

struct quantity observe_interrupt_exits(struct guest *g)
{
	guest_run(g);
	script.may_be_disturbed = true;
	return OBSERVED(vcpu_interrupt_exits(&g->vcpu), "exits", "exits",
			"statistic(%s, \"irq_exits\")", name_in_reproducer(g));
}

struct quantity observe_own_exits(struct guest *g)
{
	guest_run(g);
	return OBSERVED(g->vcpu.exits - vcpu_interrupt_exits(&g->vcpu), "exits", "exits",
			"own_exits(%s)", name_in_reproducer(g));
}

struct quantity observe_extra_exits(struct guest *g)
{
	guest_run(g);
	script.may_be_disturbed = true;
	return OBSERVED(g->noise.extra_exits, "exits", "exits", "%s->noise.extra_exits",
			name_in_reproducer(g));
}
