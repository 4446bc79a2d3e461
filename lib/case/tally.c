// SPDX-License-Identifier: GPL-2.0-only
/* Differences between running totals. */
#include "case/account.h"

void ring_work_add_between(struct ring_work *sum, const struct ring_work *from,
			   const struct ring_work *to)
{
	sum->instructions += to->instructions - from->instructions;
	sum->branches += to->branches - from->branches;
	sum->entries += to->entries - from->entries;
	sum->cache_misses += to->cache_misses - from->cache_misses;
	sum->coin_flips += to->coin_flips - from->coin_flips;
	sum->loop_instructions += to->loop_instructions - from->loop_instructions;
	sum->loop_branches += to->loop_branches - from->loop_branches;
}

void work_add_between(struct work *sum, const struct work *from, const struct work *to)
{
	for (int place = 0; place < NR_WORK_PLACES; place++)
		ring_work_add_between(&sum->in[place], &from->in[place], &to->in[place]);
	sum->crossings += to->crossings - from->crossings;
	sum->faults += to->faults - from->faults;
	sum->nested_entries += to->nested_entries - from->nested_entries;
	sum->possible_traps += to->possible_traps - from->possible_traps;
}

struct noise noise_between(const struct noise *from, const struct noise *to)
{
	return (struct noise){
		.extra_exits = to->extra_exits - from->extra_exits,
		.missing_exits = to->missing_exits - from->missing_exits,
		.pmis = to->pmis - from->pmis,
		.handler_writes = to->handler_writes - from->handler_writes,
		.ticks = to->ticks - from->ticks,
	};
}

void tally_begin(struct tally *tally, const struct account *account)
{
	if (tally->counting && tally->has_counted)
		return;
	tally->began = account->mark;
	tally->work.direct_starts += account->may_write_directly;
	tally->counting = true;
	tally->has_counted = true;
}

void tally_end(struct tally *tally, const struct account *account)
{
	if (!tally->counting)
		return;
	work_add_between(&tally->work, &tally->began, &account->mark);
	tally->work.direct_stops += account->may_write_directly;
	tally->counting = false;
}

struct work tally_until(const struct tally *tally, const struct work *mark)
{
	struct work work = tally->work;

	if (tally->counting)
		work_add_between(&work, &tally->began, mark);
	return work;
}
