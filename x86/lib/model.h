/* SPDX-License-Identifier: GPL-2.0-only */
/* Sequences of actions on a PMU, and a reference model to play them against. */
#ifndef VPMU_MODEL_H
#define VPMU_MODEL_H

#include "vpmu.h"

/* Few enough to leave room for the NMI watchdog. Each sequence picks its own. */
#define MODEL_COUNTERS 3

enum action_kind {
	ACTION_ENABLE, /* with an event and rings */
	ACTION_DISABLE,
	ACTION_GLOBAL_CTRL,
	ACTION_WRITE,
	ACTION_READ,
	ACTION_WORK,
	ACTION_OVERFLOW,
	ACTION_FILTER,
	ACTION_MIGRATE,
	ACTION_IDLE,
	NR_ACTION_KINDS
};

/* Every field is drawn for every action, so that any action may follow any other. */
struct action {
	enum action_kind kind;
	unsigned int meter;
	enum event_id event;
	unsigned int rings;
	unsigned int bits; /* one for each meter, or for each entry of a filter */
	uint64_t value;
	const struct op *op;
	unsigned int iterations;
	bool flag; /* work: in ring 3. Read: by RDPMC. Filter: an allow list */
	bool masked;
};

struct sequence {
	struct counter counters[MODEL_COUNTERS];
	struct action *actions;
	size_t count;
};

/* On a new guest. Returns how many actions it took to fail the case, or all of them. */
size_t model_play(struct test_run *t, const struct sequence *sequence);
/* Plays it, and fails the case with the shortest part of it that fails in the same way. */
void model_check(struct test_run *t, const struct sequence *sequence);
const char *model_describe(char *text, const struct sequence *sequence,
			   const struct action *action);

#endif
