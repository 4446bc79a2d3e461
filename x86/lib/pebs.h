/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of PEBS share: a guest with a debug store, and a loop with one known branch. */
#ifndef VPMU_X86_PEBS_H
#define VPMU_X86_PEBS_H

#include "vpmu.h"

#define PEBS_RULE     RULE_SDM("Processor Event Based Sampling")
#define RESTS_ON_PEBS "the CPU's PEBS records"

#define PEBS_PERIOD	  OVERFLOW_PERIOD
#define PEBS_RECORD_SIZE  32
#define PEBS_RECORDS	  4  /* as many as most cases take */
#define PEBS_ROOM	  64 /* as many as a buffer has room for */
#define PEBS_NO_THRESHOLD (PEBS_ROOM + 1)

struct debug_store {
	struct guest *guest;
	uint64_t address, buffer;
};

/* The case's PMU, with PEBS. */
struct pmu pmu_config_with_pebs(const struct test_run *t);
/* False if kvm_intel is known to use shadow paging. */
bool kvm_uses_ept(void);
/*
 * A new guest with PEBS and PMIs, and an empty buffer at DEBUG_STORE_PAGE. Returns whether the case
 * can go on. KVM silently stops a PEBS counter n that is not on the hardware's counter n, so that
 * takes a host whose own events leave every GP counter free. It takes EPT too.
 */
bool pebs_begin(struct test_run *t, struct debug_store *ds);

/* These only queue. The buffer is then empty. Its limits are in records. */
void debug_store_move(struct debug_store *ds, uint64_t address, uint64_t buffer);
void debug_store_reset(const struct debug_store *ds, unsigned int room, unsigned int threshold);
void debug_store_set_period(const struct debug_store *ds, struct counter c, uint64_t period);
void guest_store(struct guest *g, uint64_t address, uint64_t value);

/* Counts branches, and is armed and set to reload with PEBS_PERIOD. No other counter has PEBS. */
struct meter pebs_meter(const struct debug_store *ds, struct counter c);

/* Its step gives the address of its one branch. */
extern const struct op op_sampled_loop;
/*
 * Queues so much of that loop that a counter armed with @period takes @records, whether the CPU
 * records the event that overflows or the next.
 */
const struct step *sampled_loop(struct guest *g, uint64_t period, unsigned int records);
/* Arms, starts and stops the meter around such a loop. */
const struct step *take_samples(struct meter *m, unsigned int records);

struct quantity observe_memory(struct guest *g, uint64_t address);
struct quantity observe_records(const struct debug_store *ds);
void expect_records(const struct debug_store *ds, unsigned int count, const char *when);
/* Expects each of the first @count to be a basic record of @c, at the branch of @loop. */
void expect_samples(const struct debug_store *ds, unsigned int count, struct counter c,
		    const struct step *loop);
void expect_status(struct guest *g, uint64_t status, const char *why);

#endif
