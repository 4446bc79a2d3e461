// SPDX-License-Identifier: GPL-2.0-only
#include "events/encoding.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "vpmu/registers.h"

static const struct field_layout {
	const char *name;
	uint64_t bits; /* of the event select register */
	bool intel_only;
	bool decimal; /* as perf writes it */
} layouts[NR_EVENT_FIELDS] = {
	[FIELD_CODE] = { "event", .bits = ARCH_PERFMON_EVENTSEL_EVENT },
	[FIELD_UMASK] = { "umask", .bits = ARCH_PERFMON_EVENTSEL_UMASK },
	[FIELD_UMASK_EXT] = { "umask_ext", .bits = ARCH_PERFMON_EVENTSEL_UMASK2,
			      .intel_only = true },
	[FIELD_CMASK] = { "cmask", .bits = EVENTSEL_CMASK(0xff), .decimal = true },
	[FIELD_EDGE] = { "edge", .bits = ARCH_PERFMON_EVENTSEL_EDGE, .decimal = true },
	[FIELD_INVERT] = { "inv", .bits = ARCH_PERFMON_EVENTSEL_INV, .decimal = true },
	[FIELD_ANY_THREAD] = { "any", .bits = ARCH_PERFMON_EVENTSEL_ANY, .intel_only = true,
			       .decimal = true },
	[FIELD_EQUAL] = { "eq", .bits = ARCH_PERFMON_EVENTSEL_EQ, .intel_only = true,
			  .decimal = true },
	[FIELD_MSR_INDEX] = { .name = "msr_index" },
	[FIELD_MSR_VALUE] = { .name = "msr_value" },
	[FIELD_NAME] = { .name = "name" },
	[FIELD_BRIEF] = { .name = "brief" },
	[FIELD_DETAIL] = { .name = "detail" },
	[FIELD_COUNTERS] = { .name = "counters" },
};

const char *event_field_name(enum event_field field)
{
	return layouts[field].name;
}

static uint64_t selector_bits(enum event_field field, enum vendor vendor)
{
	if (vendor != VENDOR_AMD)
		return layouts[field].bits;
	if (field == FIELD_CODE)
		return layouts[field].bits | AMD64_EVENTSEL_EVENT_HIGH;
	return layouts[field].intel_only ? 0 : layouts[field].bits;
}

uint64_t event_field_max(enum event_field field, enum vendor vendor)
{
	if (field == FIELD_MSR_INDEX)
		return UINT32_MAX;
	if (field == FIELD_MSR_VALUE)
		return UINT64_MAX;
	return BIT64(__builtin_popcountll(selector_bits(field, vendor))) - 1;
}

/* Spreads the low bits of @value over those of @mask, as PDEP does: AMD's event is in two parts. */
static uint64_t deposit_bits(uint64_t value, uint64_t mask)
{
	uint64_t result = 0;

	for (; value && mask; value >>= 1, mask &= mask - 1)
		if (value & 1)
			result |= BIT64(__builtin_ctzll(mask));
	return result;
}

uint64_t event_selector(const struct table_event *event)
{
	uint64_t selector = 0;

	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		selector |= deposit_bits(event->encoding.field[f], selector_bits(f, event->vendor));
	return selector;
}

/* The reverse of deposit_bits(), as PEXT does. */
static uint64_t extract_bits(uint64_t value, uint64_t mask)
{
	uint64_t result = 0;

	for (unsigned int bit = 0; mask; bit++, mask &= mask - 1)
		if (value & BIT64(__builtin_ctzll(mask)))
			result |= BIT64(bit);
	return result;
}

struct event_encoding encoding_of_selector(uint64_t selector)
{
	struct event_encoding encoding = { 0 };

	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		encoding.field[f] = extract_bits(selector, selector_bits(f, VENDOR_INTEL) |
								   selector_bits(f, VENDOR_AMD));
	return encoding;
}

bool encodings_equal(const struct event_encoding *a, const struct event_encoding *b)
{
	return !memcmp(a->field, b->field, sizeof(a->field));
}

struct event_encoding plain_encoding(uint64_t code, uint64_t umask)
{
	return (struct event_encoding){ .field = { [FIELD_CODE] = code, [FIELD_UMASK] = umask } };
}

struct event_encoding arch_event_encoding(enum event_id event, enum vendor vendor)
{
	uint64_t selector = pmu_event_code(&(struct pmu){ .vendor = vendor }, event);

	return plain_encoding(selector & ARCH_PERFMON_EVENTSEL_EVENT,
			      (selector & ARCH_PERFMON_EVENTSEL_UMASK) >> EVENTSEL_UMASK_SHIFT);
}

uint64_t fixed_pseudo_umask(enum event_id event)
{
	for (unsigned int index = 0; index < MAX_FIXED_COUNTERS; index++)
		if (fixed_counter_event(fixed_counter(index)) == event)
			return index + 1;
	return 0;
}

/* jevents.py gives these names these encodings, whatever the table says. */
static const struct perf_override {
	const char *name;
	enum event_id id;
	bool any_thread;
} perf_overrides[] = {
	{ "inst_retired.any", .id = EVENT_INSTRUCTIONS },
	{ "inst_retired.any_p", .id = EVENT_INSTRUCTIONS },
	{ "cpu_clk_unhalted.ref", .id = EVENT_REF_CYCLES },
	{ "cpu_clk_unhalted.thread", .id = EVENT_CYCLES },
	{ "cpu_clk_unhalted.core", .id = EVENT_CYCLES },
	{ "cpu_clk_unhalted.thread_any", .id = EVENT_CYCLES, .any_thread = true },
};

struct event_encoding encoding_in_perf(const struct table_event *event)
{
	struct event_encoding encoding = event->written;

	for (size_t i = 0; event->vendor == VENDOR_INTEL && i < COUNT_OF(perf_overrides); i++) {
		const struct perf_override *override = &perf_overrides[i];

		if (strcasecmp(event->name, override->name) != 0)
			continue;
		encoding = override->id == EVENT_REF_CYCLES ?
				   plain_encoding(0, fixed_pseudo_umask(override->id)) :
				   arch_event_encoding(override->id, VENDOR_INTEL);
		encoding.field[FIELD_ANY_THREAD] = override->any_thread;
	}
	return encoding;
}

static PRINTF_LIKE(2, 3) void append(struct short_text *out, const char *format, ...)
{
	size_t length = strlen(out->text);
	va_list args;

	va_start(args, format);
	vsnprintf(out->text + length, sizeof(out->text) - length, format, args);
	va_end(args);
}

static void append_extra_register(struct short_text *out, uint64_t index, uint64_t value)
{
	if (index == MSR_OFFCORE_RSP_0 || index == MSR_OFFCORE_RSP_1 ||
	    (index >= MSR_OMR_0 && index <= MSR_OMR_3))
		append(out, ",offcore_rsp=0x%" PRIx64, value);
	else if (index == MSR_PEBS_LD_LAT_THRESHOLD)
		append(out, ",ldlat=0x%" PRIx64, value);
	else if (index == MSR_PEBS_FRONTEND)
		append(out, ",frontend=0x%" PRIx64, value);
	else if (index)
		append(out, ",config1=0x%" PRIx64, value);
}

struct short_text encoding_text(const struct event_encoding *encoding)
{
	const uint64_t *value = encoding->field;
	/* perf has one 16-bit term for both unit masks. */
	uint64_t umask = value[FIELD_UMASK] | value[FIELD_UMASK_EXT] << 8;
	struct short_text out = { "" };

	append(&out, "event=0x%02" PRIx64, value[FIELD_CODE]);
	if (umask)
		append(&out, ",umask=0x%02" PRIx64, umask);
	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		if (layouts[f].decimal && value[f])
			append(&out, ",%s=%" PRIu64, layouts[f].name, value[f]);
	append_extra_register(&out, value[FIELD_MSR_INDEX], value[FIELD_MSR_VALUE]);
	return out;
}

static void append_ranges(struct short_text *out, const char *kind, uint64_t set)
{
	const char *separator = kind;

	if (set && *out->text)
		append(out, ",");
	while (set) {
		int first = __builtin_ctzll(set), length = __builtin_ctzll(~(set >> first));

		append(out, "%s%d", separator, first);
		if (length > 1)
			append(out, "-%d", first + length - 1);
		set &= ~0ULL << (first + length);
		separator = ",";
	}
}

struct short_text counters_text(struct event_counters counters)
{
	struct short_text out = { "" };

	if (counters.gp == ANY_GP_COUNTER)
		append(&out, "any");
	else
		append_ranges(&out, "gp", counters.gp);
	append_ranges(&out, "fixed", counters.fixed);
	return out;
}
