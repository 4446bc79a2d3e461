// SPDX-License-Identifier: GPL-2.0-only
/* Converts between an event's fields, the bits of an event select register, and perf's syntax. */
#include "events/encoding.h"

#include <inttypes.h>
#include <stdio.h>

#include "vpmu/registers.h"

const struct field_info event_fields[NR_EVENT_FIELDS] = {
	[FIELD_CODE] = { "event", "EventCode", .bits = ARCH_PERFMON_EVENTSEL_EVENT },
	[FIELD_UMASK] = { "umask", "UMask", .bits = ARCH_PERFMON_EVENTSEL_UMASK },
	[FIELD_UMASK_EXT] = { "umask_ext", "UMaskExt", ARCH_PERFMON_EVENTSEL_UMASK2,
			      .intel_only = true },
	[FIELD_CMASK] = { "cmask", "CounterMask", EVENTSEL_CMASK(0xff), .decimal = true },
	[FIELD_EDGE] = { "edge", "EdgeDetect", ARCH_PERFMON_EVENTSEL_EDGE, .decimal = true },
	[FIELD_INVERT] = { "inv", "Invert", ARCH_PERFMON_EVENTSEL_INV, .decimal = true },
	[FIELD_ANY_THREAD] = { "any", "AnyThread", ARCH_PERFMON_EVENTSEL_ANY, .intel_only = true,
			       .decimal = true },
	[FIELD_EQUAL] = { "eq", "Equal", ARCH_PERFMON_EVENTSEL_EQ, .intel_only = true,
			  .decimal = true },
	[FIELD_MSR_INDEX] = { "msr_index", .json_key = "MSRIndex" },
	[FIELD_MSR_VALUE] = { "msr_value", .json_key = "MSRValue" },
	[FIELD_NAME] = { "name", .json_key = "EventName" },
	[FIELD_BRIEF] = { "brief", .json_key = "BriefDescription" },
	[FIELD_DETAIL] = { "detail", .json_key = "PublicDescription" },
	[FIELD_COUNTERS] = { "counters", .json_key = "Counter" },
};

#define FIELD_SHIFT(field) __builtin_ctzll(event_fields[field].bits)

uint64_t event_field_max(enum event_field field, enum vendor vendor)
{
	if (field == FIELD_MSR_INDEX)
		return UINT32_MAX;
	if (field == FIELD_MSR_VALUE)
		return UINT64_MAX;
	if (vendor == VENDOR_AMD && field == FIELD_CODE)
		return MAX_EVENT_SELECT;
	if (vendor == VENDOR_AMD && event_fields[field].intel_only)
		return 0;
	return event_fields[field].bits >> FIELD_SHIFT(field);
}

uint64_t event_selector(const struct table_event *event)
{
	const uint64_t *value = event->encoding.field;
	uint64_t selector = 0;

	for (enum event_field f = 0; f < NR_SELECTOR_FIELDS; f++)
		selector |= (value[f] & event_field_max(f, event->vendor)) << FIELD_SHIFT(f) &
			    event_fields[f].bits;
	if (event->vendor == VENDOR_AMD)
		selector |= value[FIELD_CODE] << AMD_EVENT_HIGH_SHIFT & AMD64_EVENTSEL_EVENT_HIGH;
	return selector;
}

struct event_encoding encoding_of_selector(uint64_t selector)
{
	struct event_encoding encoding = { 0 };

	for (enum event_field f = 0; f < NR_SELECTOR_FIELDS; f++)
		encoding.field[f] = (selector & event_fields[f].bits) >> FIELD_SHIFT(f);
	encoding.field[FIELD_CODE] |=
		(selector & AMD64_EVENTSEL_EVENT_HIGH) >> AMD_EVENT_HIGH_SHIFT;
	return encoding;
}

bool encodings_equal(struct event_encoding a, struct event_encoding b)
{
	return !memcmp(a.field, b.field, sizeof(a.field));
}

struct event_encoding plain_encoding(uint64_t code, uint64_t umask)
{
	return (struct event_encoding){ .field = { [FIELD_CODE] = code, [FIELD_UMASK] = umask } };
}

struct event_encoding arch_event_encoding(enum event_id event, enum vendor vendor)
{
	return encoding_of_selector(pmu_event_code(&(struct pmu){ .vendor = vendor }, event));
}

uint64_t fixed_pseudo_umask(enum event_id event)
{
	for (unsigned int index = 0; index < MAX_FIXED_COUNTERS; index++)
		if (fixed_counter_event(fixed_counter(index)) == event)
			return index + 1;
	return 0;
}

/* perf's jevents.py gives six names an architectural encoding, whatever the table says. */
struct event_encoding encoding_in_perf(const struct table_event *event)
{
	struct event_encoding cycles;

	if (event->vendor != VENDOR_INTEL)
		return event->in_file;
	if (is_one_of(event->name, "inst_retired.any", "inst_retired.any_p"))
		return arch_event_encoding(EVENT_INSTRUCTIONS, VENDOR_INTEL);
	if (is_one_of(event->name, "cpu_clk_unhalted.ref"))
		return plain_encoding(0, fixed_pseudo_umask(EVENT_REF_CYCLES));
	if (!is_one_of(event->name, "cpu_clk_unhalted.thread", "cpu_clk_unhalted.core",
		       "cpu_clk_unhalted.thread_any"))
		return event->in_file;
	cycles = arch_event_encoding(EVENT_CYCLES, VENDOR_INTEL);
	cycles.field[FIELD_ANY_THREAD] = has_suffix(event->name, "_any");
	return cycles;
}

/* @text is an array of char. */
#define append(text, ...) snprintf(strchr(text, '\0'), sizeof(text) - strlen(text), __VA_ARGS__)

static const char *extra_register_term(uint64_t msr)
{
	if (msr == MSR_OFFCORE_RSP_0 || msr == MSR_OFFCORE_RSP_1 ||
	    (msr >= MSR_OMR_0 && msr <= MSR_OMR_3))
		return "offcore_rsp";
	if (msr == MSR_PEBS_LD_LAT_THRESHOLD)
		return "ldlat";
	return msr == MSR_PEBS_FRONTEND ? "frontend" : "config1";
}

const char *encoding_text(struct event_encoding encoding)
{
	const uint64_t *value = encoding.field;
	/* perf has one 16-bit term for both unit masks. */
	uint64_t umask = value[FIELD_UMASK] | value[FIELD_UMASK_EXT] << 8;
	char text[TEXT_SIZE] = "";

	append(text, "event=0x%02" PRIx64, value[FIELD_CODE]);
	if (umask)
		append(text, ",umask=0x%02" PRIx64, umask);
	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		if (event_fields[f].decimal && value[f])
			append(text, ",%s=%" PRIu64, event_fields[f].name, value[f]);
	if (value[FIELD_MSR_INDEX])
		append(text, ",%s=0x%" PRIx64, extra_register_term(value[FIELD_MSR_INDEX]),
		       value[FIELD_MSR_VALUE]);
	return pool_strdup(text);
}

/* Returns @kind and the ranges of bits in @set, such as "gp0,2-3"; or "" if @set is empty. */
static const char *ranges_text(const char *kind, uint64_t set)
{
	char text[TEXT_SIZE] = "";

	while (set) {
		int first = __builtin_ctzll(set), length = __builtin_ctzll(~(set >> first));

		append(text, "%s%d", *text ? "," : kind, first);
		if (length > 1)
			append(text, "-%d", first + length - 1);
		set &= ~0ULL << (first + length);
	}
	return pool_strdup(text);
}

const char *counters_text(struct event_counters counters)
{
	const char *gp = counters.gp == ANY_GP_COUNTER ? "any" : ranges_text("gp", counters.gp);

	if (!counters.fixed)
		return gp;
	return pool_printf("%s%s%s", gp, *gp ? "," : "", ranges_text("fixed", counters.fixed));
}
