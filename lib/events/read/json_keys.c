// SPDX-License-Identifier: GPL-2.0-only
/*
 * Knows every key of a JSON event table that perf's jevents.py reads or that the README of Intel's
 * perfmon describes, and guesses which of them an unknown key is a typo for.
 */
#include <ctype.h>

#include "events/read/reader.h"

/* In a key of up to this many letters, two typos would make another word. */
#define SHORT_KEY_LENGTH 6

/* event_fields[] has the keys that give an event's fields. These are the rest. */
static const struct json_key other_keys[] = {
	{ "Unit", .role = KEY_UNIT },
	{ "ConfigCode", .role = KEY_SELECTOR },
	{ "ExtSel", .role = KEY_EXT_SEL },

	/* Sampling. */
	{ "SampleAfterValue", .role = KEY_ATTRIBUTE },
	{ "PEBS", .role = KEY_ATTRIBUTE },
	{ "Precise", .role = KEY_ATTRIBUTE },
	{ "CollectPEBSRecord", .role = KEY_ATTRIBUTE },
	{ "Data_LA", .role = KEY_ATTRIBUTE },
	{ "L1_Hit_Indication", .role = KEY_ATTRIBUTE },
	{ "PRECISE_STORE", .role = KEY_ATTRIBUTE },
	{ "RetirementLatencyMin", .role = KEY_ATTRIBUTE },
	{ "RetirementLatencyMean", .role = KEY_ATTRIBUTE },
	{ "RetirementLatencyMax", .role = KEY_ATTRIBUTE },
	{ "PEBScounters", .role = KEY_COUNTER_LIST },
	{ "PDISTCounter", .role = KEY_COUNTER_LIST },
	{ "PDIR_COUNTER", .role = KEY_COUNTER_LIST },

	/* Scheduling, and remarks. */
	{ "CounterHTOff", .role = KEY_COUNTER_LIST },
	{ "CounterType", .role = KEY_ATTRIBUTE },
	{ "ProgrammingRestriction", .role = KEY_ATTRIBUTE },
	{ "TakenAlone", .role = KEY_ATTRIBUTE },
	{ "Offcore", .role = KEY_ATTRIBUTE },
	{ "Offmodule", .role = KEY_ATTRIBUTE },
	{ "Deprecated", .role = KEY_ATTRIBUTE },
	{ "Errata", .role = KEY_ATTRIBUTE },
	{ "Experimental", .role = KEY_ATTRIBUTE },
	{ "Speculative", .role = KEY_ATTRIBUTE },
	{ "ELLC", .role = KEY_ATTRIBUTE },
	{ "EVENT_STATUS", .role = KEY_ATTRIBUTE },
	{ "Internal", .role = KEY_ATTRIBUTE },

	/* Metrics, counter.json, and how perf shows a count. */
	{ "MetricName", .role = KEY_ATTRIBUTE },
	{ "MetricExpr", .role = KEY_ATTRIBUTE },
	{ "MetricGroup", .role = KEY_ATTRIBUTE },
	{ "MetricThreshold", .role = KEY_ATTRIBUTE },
	{ "MetricConstraint", .role = KEY_ATTRIBUTE },
	{ "MetricgroupNoGroup", .role = KEY_ATTRIBUTE },
	{ "DefaultMetricgroupName", .role = KEY_ATTRIBUTE },
	{ "DefaultShowEvents", .role = KEY_ATTRIBUTE },
	{ "CountersNumFixed", .role = KEY_ATTRIBUTE },
	{ "CountersNumGeneric", .role = KEY_ATTRIBUTE },
	{ "AggregationMode", .role = KEY_ATTRIBUTE },
	{ "Compat", .role = KEY_ATTRIBUTE },
	{ "PerPkg", .role = KEY_ATTRIBUTE },
	{ "ScaleUnit", .role = KEY_ATTRIBUTE },

	{ "ArchStdEvent", .role = KEY_OTHER_ARCH },
	{ "EventidCode", .role = KEY_OTHER_ARCH },
	{ "NodeType", .role = KEY_OTHER_ARCH },

	/* The encodings of uncore events, and of perf's legacy events. */
	{ "LegacyConfigCode", .role = KEY_OTHER_PMU },
	{ "LegacyCacheCode", .role = KEY_OTHER_PMU },
	{ "Filter", .role = KEY_OTHER_PMU },
	{ "FILTER_VALUE", .role = KEY_OTHER_PMU },
	{ "PortMask", .role = KEY_OTHER_PMU },
	{ "FCMask", .role = KEY_OTHER_PMU },
	{ "RdWrMask", .role = KEY_OTHER_PMU },
	{ "EnAllCores", .role = KEY_OTHER_PMU },
	{ "EnAllSlices", .role = KEY_OTHER_PMU },
	{ "SliceId", .role = KEY_OTHER_PMU },
	{ "ThreadMask", .role = KEY_OTHER_PMU },

	/* perfmon's README announces UMask2 as a new name, and has the other two in capitals. */
	{ "UMask2", .same_as = "UMaskExt" },
	{ "DATA_LA", .same_as = "Data_LA" },
	{ "L1_HIT_INDICATION", .same_as = "L1_Hit_Indication" },
};

#define NR_KEYS (NR_EVENT_FIELDS + COUNT_OF(other_keys))

static const char *key_name(size_t i)
{
	return i < NR_EVENT_FIELDS ? event_fields[i].json_key :
				     other_keys[i - NR_EVENT_FIELDS].name;
}

struct json_key find_json_key(const char *name)
{
	for (enum event_field f = 0; f < NR_EVENT_FIELDS; f++)
		if (*event_fields[f].json_key == *name && !strcmp(event_fields[f].json_key, name))
			return (struct json_key){ event_fields[f].json_key, KEY_FIELD, .field = f };
	for_each_item(key, other_keys, COUNT_OF(other_keys))
		if (*key->name == *name && !strcmp(key->name, name))
			return key->same_as ? find_json_key(key->same_as) : *key;
	return (struct json_key){ 0 };
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* One typo adds, drops or changes a letter, or swaps two. A change of case is not counted. */
static bool is_within_typos(const char *a, const char *b, unsigned int typos)
{
	while (*a && same_letter(*a, *b)) {
		a++;
		b++;
	}
	if (!*a || !*b)
		return strlen(a) + strlen(b) <= typos;
	if (!typos--)
		return false;
	return is_within_typos(a + 1, b, typos) || is_within_typos(a, b + 1, typos) ||
	       is_within_typos(a + 1, b + 1, typos) ||
	       (same_letter(a[0], b[1]) && same_letter(a[1], b[0]) &&
		is_within_typos(a + 2, b + 2, typos));
}

/* Whether @brief is @full with some lower-case letters left out, as CMask is for CounterMask. */
static bool is_short_for(const char *brief, const char *full)
{
	for (; *full; full++) {
		if (*brief == *full)
			brief++;
		else if (!islower((unsigned char)*full))
			return false;
	}
	return !*brief;
}

const char *misspelt_json_key(const char *name, json_t *entry)
{
	const char *meant = NULL;
	bool has_similar_key = false;

	for (size_t i = 0; i < NR_KEYS; i++) {
		const char *known = key_name(i);
		unsigned int typos = strlen(known) > SHORT_KEY_LENGTH ? 2 : 1;
		bool present = json_object_get(entry, known);

		if (!present && (is_short_for(name, known) || is_short_for(known, name)))
			return known;
		if (is_within_typos(name, known, typos)) {
			meant = meant ?: known;
			has_similar_key |= present;
		}
	}
	/* If the entry has both UMask and UMask3, the second is a new key and not a typo. */
	return has_similar_key ? NULL : meant;
}
