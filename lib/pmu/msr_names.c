// SPDX-License-Identifier: GPL-2.0-only
#include "pmu/msr_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "vpmu/ibs.h"
#include "vpmu/util.h"

/* clang-format off */
#define EACH(msr, count, stride, kind) { #msr, msr, count, stride, kind }
#define SHARED(msr)		       { #msr, msr, 1, 1, MSR_KIND_SHARED }
#define OTHER(msr)		       { #msr, msr, 1, 1, MSR_KIND_OTHER }
#define NAMED_BIT(bit)		       { #bit, bit }
/* clang-format on */

const struct msr_range msr_ranges[] = {
	EACH(MSR_P6_EVNTSEL0, INTEL_GP_ADDRESSES, 1, MSR_KIND_SELECTOR),
	EACH(MSR_F15H_PERF_CTL0, AMD_CORE_ADDRESSES, 2, MSR_KIND_SELECTOR),
	EACH(MSR_K7_EVNTSEL0, AMD64_NUM_COUNTERS, 1, MSR_KIND_SELECTOR),
	EACH(MSR_IA32_PERFCTR0, INTEL_GP_ADDRESSES, 1, MSR_KIND_GP_COUNTER),
	EACH(MSR_IA32_PMC0, INTEL_GP_ADDRESSES, 1, MSR_KIND_GP_COUNTER),
	EACH(MSR_CORE_PERF_FIXED_CTR0, INTEL_FIXED_ADDRESSES, 1, MSR_KIND_FIXED_COUNTER),
	EACH(MSR_F15H_PERF_CTR0, AMD_CORE_ADDRESSES, 2, MSR_KIND_GP_COUNTER),
	EACH(MSR_K7_PERFCTR0, AMD64_NUM_COUNTERS, 1, MSR_KIND_GP_COUNTER),
	SHARED(MSR_CORE_PERF_FIXED_CTR_CTRL),
	SHARED(MSR_CORE_PERF_GLOBAL_STATUS),
	SHARED(MSR_CORE_PERF_GLOBAL_CTRL),
	SHARED(MSR_CORE_PERF_GLOBAL_OVF_CTRL),
	SHARED(MSR_CORE_PERF_GLOBAL_STATUS_SET),
	SHARED(MSR_CORE_PERF_GLOBAL_INUSE),
	SHARED(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS),
	SHARED(MSR_AMD64_PERF_CNTR_GLOBAL_CTL),
	SHARED(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR),
	SHARED(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_SET),
	SHARED(MSR_IA32_PERF_CAPABILITIES),
	SHARED(MSR_IA32_PEBS_ENABLE),
	SHARED(MSR_PEBS_DATA_CFG),
	SHARED(MSR_IA32_DS_AREA),
	OTHER(X2APIC_EOI),
	OTHER(X2APIC_SPIV),
	OTHER(X2APIC_LVTPC),
	OTHER(MSR_IA32_MISC_ENABLE),
	OTHER(MSR_IA32_DEBUGCTLMSR),
	EACH(MSR_OFFCORE_RSP_0, 2, 1, MSR_KIND_OTHER),
	EACH(MSR_OMR_0, 4, 1, MSR_KIND_OTHER),
	OTHER(MSR_PEBS_LD_LAT_THRESHOLD),
	OTHER(MSR_PEBS_FRONTEND),
	OTHER(MSR_IA32_PEBS_BASE),
	OTHER(MSR_IA32_PEBS_INDEX),
	OTHER(MSR_ARCH_LBR_CTL),
	OTHER(MSR_ARCH_LBR_DEPTH),
	OTHER(MSR_AMD_DBG_EXTN_CFG),
	OTHER(MSR_AMD64_LS_CFG),
	OTHER(MSR_LBR_SELECT),
	OTHER(MSR_LBR_TOS),
	EACH(MSR_LBR_NHM_FROM, MAX_LBRS, 1, MSR_KIND_OTHER),
	EACH(MSR_LBR_NHM_TO, MAX_LBRS, 1, MSR_KIND_OTHER),
	EACH(MSR_LBR_INFO_0, MAX_LBRS, 1, MSR_KIND_OTHER),
	OTHER(MSR_IA32_LASTBRANCHFROMIP),
	OTHER(MSR_IA32_LASTBRANCHTOIP),
	OTHER(MSR_IA32_LASTINTFROMIP),
	OTHER(MSR_IA32_LASTINTTOIP),
	OTHER(MSR_PERF_METRICS),
	OTHER(MSR_AMD64_IBSFETCHCTL),
	OTHER(MSR_AMD64_IBSFETCHPHYSAD),
	OTHER(MSR_AMD64_IBSOPCTL),
	OTHER(MSR_AMD64_IBSOPRIP),
	OTHER(MSR_AMD64_IBSOPDATA),
	OTHER(MSR_AMD64_IBSOPDATA3),
	OTHER(MSR_AMD64_IBSDCLINAD),
	OTHER(MSR_AMD64_IBSDCPHYSAD),
	OTHER(MSR_AMD64_IBSCTL),
	OTHER(MSR_AMD64_IBSOPDATA4),
};

const size_t nr_msr_ranges = COUNT_OF(msr_ranges);

struct named_bit {
	const char *name;
	uint64_t bit;
};

static const struct named_bit selector_bits[] = {
	NAMED_BIT(ARCH_PERFMON_EVENTSEL_USR),
	NAMED_BIT(ARCH_PERFMON_EVENTSEL_OS),
	NAMED_BIT(ARCH_PERFMON_EVENTSEL_EDGE),
	NAMED_BIT(ARCH_PERFMON_EVENTSEL_INT),
	NAMED_BIT(ARCH_PERFMON_EVENTSEL_ENABLE),
	NAMED_BIT(ARCH_PERFMON_EVENTSEL_INV),
	{ NULL, 0 },
};

static const struct named_bit lvt_bits[] = {
	NAMED_BIT(APIC_DM_NMI),
	NAMED_BIT(APIC_LVT_MASKED),
	{ NULL, 0 },
};

const struct msr_range *msr_find(uint32_t msr, unsigned int *index)
{
	for (const struct msr_range *r = msr_ranges; r < msr_ranges + nr_msr_ranges; r++) {
		uint32_t offset = msr - r->first;

		if (offset < r->count * r->stride && offset % r->stride == 0) {
			*index = offset / r->stride;
			return r;
		}
	}
	return NULL;
}

static enum msr_kind kind_of(uint32_t msr, unsigned int *index)
{
	const struct msr_range *range = msr_find(msr, index);

	return range ? range->kind : MSR_KIND_OTHER;
}

bool msr_belongs_to_pmu(uint32_t msr)
{
	unsigned int index;

	return kind_of(msr, &index) != MSR_KIND_OTHER;
}

int msr_selector_index(uint32_t msr)
{
	unsigned int index = 0;

	return kind_of(msr, &index) == MSR_KIND_SELECTOR ? (int)index : -1;
}

struct counter msr_counter(uint32_t msr)
{
	unsigned int index = 0;

	switch (kind_of(msr, &index)) {
	case MSR_KIND_SELECTOR:
	case MSR_KIND_GP_COUNTER:
		return gp_counter(index);
	case MSR_KIND_FIXED_COUNTER:
		return fixed_counter(index);
	default:
		return next_counter(0, 0);
	}
}

struct msr_name msr_symbol(uint32_t msr)
{
	unsigned int index;
	const struct msr_range *range = msr_find(msr, &index);
	struct msr_name name;

	if (!range)
		snprintf(name.text, sizeof(name.text), "%#x", msr);
	else if (!index)
		snprintf(name.text, sizeof(name.text), "%s", range->name);
	else if (range->stride == 1)
		snprintf(name.text, sizeof(name.text), "%s+%u", range->name, index);
	else /* Linux numbers these, since an offset would not be the counter's number. */
		snprintf(name.text, sizeof(name.text), "%.*s%u", (int)strlen(range->name) - 1,
			 range->name, index);
	return name;
}

struct msr_name msr_name(uint32_t msr)
{
	unsigned int index;
	struct msr_name name;

	if (msr_find(msr, &index))
		snprintf(name.text, sizeof(name.text), "%.48s (%#x)", msr_symbol(msr).text, msr);
	else
		snprintf(name.text, sizeof(name.text), "MSR %#x", msr);
	return name;
}

const char *msr_value_symbols(char *text, uint32_t msr, uint64_t value)
{
	const struct named_bit *bits = msr == X2APIC_LVTPC ? lvt_bits : NULL;
	char names[TEXT_SIZE] = "", *end = names;

	if (msr_selector_index(msr) >= 0)
		bits = selector_bits;
	for (; bits && bits->name; bits++) {
		if (value & bits->bit)
			end = stpcpy(stpcpy(end, " | "), bits->name);
		value &= ~bits->bit;
	}
	if (*names && !value)
		return format_text(text, "%s", names + strlen(" | "));
	return format_text(text, "%#" PRIx64 "%s", value, names);
}

static bool find_bit(const struct named_bit *bits, const char *symbol, uint64_t *value)
{
	while (bits->name && strcasecmp(bits->name, symbol) != 0)
		bits++;
	*value = bits->bit;
	return bits->name;
}

bool msr_symbol_value(const char *symbol, uint64_t *value)
{
	for (const struct msr_range *r = msr_ranges; r < msr_ranges + nr_msr_ranges; r++) {
		for (uint32_t i = 0; i < r->count; i++) {
			*value = r->first + i * r->stride;
			if (!strcasecmp(msr_symbol(*value).text, symbol))
				return true;
		}
	}
	return find_bit(selector_bits, symbol, value) || find_bit(lvt_bits, symbol, value);
}
