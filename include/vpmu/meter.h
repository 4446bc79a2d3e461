/* SPDX-License-Identifier: GPL-2.0-only */
/* A meter drives one counter of a guest, and keeps account of what that counter must show. */
#ifndef VPMU_METER_H
#define VPMU_METER_H

#include "vpmu/guest.h"

/* Long enough that even reference cycles advance. */
#define LOOP_LENGTH 1200

/* For a counter that is running. A write of 0 would meet the bug that overflow.zeroed holds. */
#define FAR_FROM_WRAP BIT64(30)

struct quantity_bounds {
	struct quantity min, max;
};

struct meter {
	struct guest *guest;
	struct counter counter;

	/* A change to these takes effect at the next meter_start() or meter_enable_locally(). */
	enum event_id event;
	unsigned int rings;
	bool interrupts;
	uint64_t modifiers; /* further selector bits */

	/* A filter denies the event, so that starting the counter must do nothing. */
	bool denied;
	/* If set, a wrong count is also given per repeat of what the case is about. */
	unsigned int repeats;

	/* What meter_expect() last found the counter to have counted. */
	struct quantity count;

	/* The rest is private. */
	uint64_t base, control;
	struct tally tally;
	struct bounds earlier; /* under other events or rings */
	struct quantity_bounds earlier_limits;
	unsigned int nr_starts; /* since it was written */
	const void *first_vcpu; /* that it has counted on since */
	size_t first_whole_run; /* of the guest, since it last started */
	uint64_t exits_seen;	/* the extra exits that surely came while it counted, up to then */
	struct noise noise_before;
	const char *noise_variable; /* that, in a reproducer */
};

/* Zeroes the counter. It is to count in both rings, and not to interrupt. */
struct meter meter_new(struct guest *g, struct counter c, enum event_id event);
/* For the case's own counter, on test_guest(), with the counter's usual event. */
struct meter test_meter(struct test_run *t);

/* Whether the counter runs or not, the account starts anew from @value. */
struct step *meter_write(struct meter *m, uint64_t value);
/* Writes the value that overflows after @events. */
struct step *meter_arm(struct meter *m, uint64_t events);

/* Sets the global enable if need be, then the local one; meter_stop() clears the local one. */
void meter_start(struct meter *m);
void meter_stop(struct meter *m);
/* Starts, runs @op, and stops. */
void meter_measure(struct meter *m, const struct op *op, uint64_t iterations);

/* Enables the counter locally with new settings. What it had counted stays in the account. */
void meter_switch(struct meter *m, enum event_id event, unsigned int rings);

/* Only writes the selector, or the counter's field of the fixed control. */
void meter_enable_locally(struct meter *m, bool on);
/* Tell the account that the latest step started, stopped or set the counter by some other means. */
void meter_note_started(struct meter *m);
void meter_note_stopped(struct meter *m);
void meter_note_written(struct meter *m, uint64_t value);

uint64_t meter_code(const struct meter *m);
/* How many events lie between the value last written and the wrap. */
uint64_t meter_period(const struct meter *m);
/* Reads the counter, which runs the guest. */
struct quantity observe_counter(struct meter *m);

/* How many events the counter must have counted since it was written, as of the latest step. */
struct quantity_bounds meter_limits(const struct meter *m);

/* Reads the counter and judges it; @when completes "expected 1000 branches ". Returns the count. */
uint64_t meter_expect(struct meter *m, const char *when);
/* The same, where @read is the latest step and reads the counter. */
uint64_t meter_expect_step(struct meter *m, const struct step *read, const char *when);
/* Judges the count, then zeroes the counter. */
uint64_t meter_expect_and_zero(struct meter *m, const char *when);
/* The counter's bit of @status, a value of the global status: 1 or 0 overflows. */
struct quantity meter_status_bit(const struct meter *m, struct quantity status);
/* Judges its bit of the global status, if the PMU has that. A counter with no meter has none. */
void meter_expect_status(struct meter *m, bool set, const char *when);

/*
 * Changes the value that @write wrote, so that the counter overflows on the @nth event of the
 * latest step's op. The counter must have run since, with no run of the guest in between.
 */
void meter_preset_to_overflow_at(struct meter *m, struct step *write, unsigned int nth);
/* Whether an exit that the host caused may have moved the overflow off that aim. */
bool meter_overflow_may_have_moved(const struct meter *m);
#define OVERFLOW_MAY_HAVE_MOVED "an extra exit may have moved the overflow to another instruction"

#endif
