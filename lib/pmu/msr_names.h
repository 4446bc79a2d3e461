/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux calls the registers and bits that the suite's guests use. */
#ifndef VPMU_MSR_NAMES_H
#define VPMU_MSR_NAMES_H

#include <stddef.h>

#include "vpmu/pmu.h"

/* Past these, the next address belongs to something else, or nothing is documented. */
#define INTEL_GP_ADDRESSES    10
#define INTEL_FIXED_ADDRESSES 7
#define AMD_CORE_ADDRESSES    16

enum msr_kind {
	MSR_KIND_SELECTOR,
	MSR_KIND_GP_COUNTER,
	MSR_KIND_FIXED_COUNTER,
	MSR_KIND_SHARED, /* of the PMU, but of no one counter */
	MSR_KIND_OTHER,
};

/* A register, or one for each counter. */
struct msr_range {
	const char *name; /* of the first */
	uint32_t first, count, stride;
	enum msr_kind kind;
};

extern const struct msr_range msr_ranges[];
extern const size_t nr_msr_ranges;

/* NULL if the suite has no name for @msr. @index gets the number of its counter. */
const struct msr_range *msr_find(uint32_t msr, unsigned int *index);
/* The counter that @msr belongs to; its bit is NR_COUNTER_BITS if there is none. */
struct counter msr_counter(uint32_t msr);

/* A C expression: "MSR_P6_EVNTSEL0+3", "MSR_F15H_PERF_CTL3" or "0x17a". */
struct msr_name msr_symbol(uint32_t msr);
/* A C expression in @text, of TEXT_SIZE: "0xc4 | ARCH_PERFMON_EVENTSEL_USR". */
const char *msr_value_symbols(char *text, uint32_t msr, uint64_t value);
/* The value of one name from either of those, in any case. */
bool msr_symbol_value(const char *symbol, uint64_t *value);

#endif
