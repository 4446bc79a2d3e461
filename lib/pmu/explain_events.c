// SPDX-License-Identifier: GPL-2.0-only
/*
 * What "vpmu-check explain" says about each architectural event. Each entry has three texts: what
 * the event counts, what it leaves out, and the bounds that the suite asserts. lib/case/bounds.c
 * computes those bounds, and tests/unit/test_event_bounds.c checks that they are as stated here.
 * "make event-page" writes docs/tested/architectural-events.md from this file.
 */
#include "pmu/explain.h"

#define AT_MOST_ALL_SLOTS "At most 128 for each tick of the TSC."
#define COLD_START	  "256 for each entry to the guest"

/* clang-format off */
const struct event_topic event_topics[NR_EVENTS] = {
	[EVENT_CYCLES] = {
		"Ticks of the core's clock while the guest runs, whether it gets anything done or "
		"waits. The rate changes with the core's frequency.",
		"Time in which the guest is halted, or the host runs in its place.",
		"Never an exact number. At least one for every 16 instructions, plus 20 for each "
		"load from a flushed cache line. At most 8 for each tick of the TSC.",
	},
	[EVENT_INSTRUCTIONS] = {
		"Instructions that complete (retire). One with a REP prefix counts once, however often "
		"it repeats. KVM adds those that it carries out for the guest, such as CPUID.",
		"Instructions that fault, and those that the core began on a wrong guess and threw away.",
		"The exact number, plus what an erratum of this CPU adds for each entry to the guest. "
		"An instruction that changes rings may count in either, and a PMI's handler may add up "
		"to 64.",
	},
	[EVENT_REF_CYCLES] = {
		"Ticks of a clock of constant rate while the guest runs. On fixed counter 2 that is the "
		"TSC's rate; on a GP counter it depends on the model, and can be far slower.",
		"Time in which the guest is halted, or the host runs in its place. A change of the "
		"core's frequency makes no difference.",
		"At least 1/256 of the lower bound for the cycles event, and at most 2 for each tick of "
		"the TSC. The test count.tsc also requires fixed counter 2 to count between half of the "
		"TSC's ticks and all of them.",
	},
	[EVENT_LLC_REFERENCES] = {
		"Requests from this core that reach the last level of cache, whether they hit or miss. "
		"Some models include prefetches. On AMD the suite uses the L2's event, as Linux does.",
		"Accesses that a nearer cache answers, and other cores' requests.",
		"At least half of the loads from a line that was just flushed. At most 8 for each of "
		"those, plus " COLD_START ", which may find the caches cold.",
	},
	[EVENT_LLC_MISSES] = {
		"Requests from this core that the last level of cache cannot answer. Some models "
		"include prefetches. On AMD the suite uses the L2's event, as Linux does.",
		"Accesses that this cache or a nearer one answers, and other cores' requests.",
		"The same bounds as for llc_references.",
	},
	[EVENT_BRANCHES] = {
		"Jumps, calls and returns that complete, taken or not. KVM adds those that it emulates.",
		"Branches that the core began on a wrong guess and threw away, and the repeats of a REP "
		"instruction.",
		"The exact number, with the same additions as for instructions. The delivery of a "
		"fault may add one.",
	},
	[EVENT_BRANCH_MISSES] = {
		"Branches that complete, and whose direction or target the core had guessed wrongly.",
		"Branches that were guessed rightly, and any that lay on a wrong path themselves.",
		"At least 1/8 of the branches that test a random bit. At most all of those, plus 1/8 of all "
		"branches, plus " COLD_START ". Skipped on Nehalem, where the event is unreliable.",
	},
	[EVENT_SLOTS] = {
		"A core splits instructions into small operations, and in each clock cycle it can "
		"start a fixed number of them: its width. Each of those chances is a slot. A slot is "
		"available if it is this logical CPU's to use, whether or not an operation fills it. "
		"The event counts the available slots.\n"
		"So 100 cycles on a core of width 6 are 600 slots if it starts six operations in each. "
		"They are 600 too if it waits for memory all along, has no instruction ready, or works "
		"on a branch that it guessed wrongly.",
		"Slots that are not this logical CPU's. The same 100 cycles are 0 slots if the guest is "
		"halted, or if the host runs in its place. They are about 300 if the core's other "
		"logical CPU (its sibling) is busy, and has the rest.",
		"Never an exact number. At least one for each instruction that is not a branch (a "
		"branch can share a slot with the comparison before it), and at least twice the lower "
		"bound for the cycles event. " AT_MOST_ALL_SLOTS " The test slots.width also requires "
		"the core's width times its cycles, or down to half of that on a core with SMT.",
	},
	[EVENT_BACKEND_BOUND] = {
		"Slots that stay empty because the core has no room for more work, as when earlier "
		"operations wait for memory.",
		"Slots that are used, and those that stay empty for another reason.",
		"At least one for each load from a flushed cache line. " AT_MOST_ALL_SLOTS,
	},
	[EVENT_BAD_SPECULATION] = {
		"Slots spent on operations that are thrown away, as after a wrong guess at a branch, "
		"and slots that stay empty while the core recovers.",
		"Slots of operations that complete, and those that stay empty for another reason.",
		"At least one for every 8 branches that test a random bit. " AT_MOST_ALL_SLOTS,
	},
	[EVENT_FRONTEND_BOUND] = {
		"Slots that stay empty although the core has room, because it has not yet fetched and "
		"decoded an instruction to put there.",
		"Slots that are used, and those for which the core had no room anyway.",
		"At least one for every 8 branches that test a random bit. " AT_MOST_ALL_SLOTS,
	},
	[EVENT_RETIRING] = {
		"Slots filled by operations that go on to complete. One instruction can take several, "
		"and two can share one.",
		"Empty slots, and slots of operations that are thrown away.",
		"At least one for every two instructions that are not branches. " AT_MOST_ALL_SLOTS,
	},
	[EVENT_LBR_INSERTS] = {
		"Entries that the core adds to its log of recent branches, the last branch records.",
		"Branches while that log is off, and kinds of branch that it is set to leave out.",
		"Only that it does not follow branches while the log is off: at most " COLD_START ". "
		"No guest of the suite turns the log on.",
	},
};
/* clang-format on */
