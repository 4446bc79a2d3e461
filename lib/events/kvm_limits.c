// SPDX-License-Identifier: GPL-2.0-only
/* Decides whether KVM, as of Linux 6.12, lets a guest count an event of a vendor's table. */
#include "events/encoding.h"

#define AMD_RETIRED_FLOPS 0x003
#define AMD_MERGE_EVENT	  0xfff

static bool is_amd_event(const struct table_event *event, uint64_t code)
{
	return event->vendor == VENDOR_AMD && event->encoding.field[FIELD_CODE] == code;
}

/* This follows Linux's amd_is_pair_event_code(): the event can occur over 15 times in a cycle. */
bool needs_counter_pair(const struct table_event *event)
{
	return is_amd_event(event, AMD_RETIRED_FLOPS);
}

const char *why_unusable_in_guest(const struct table_event *event, struct event_counters offered)
{
	const uint64_t *value = event->encoding.field;

	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		if (value[f] > event_field_max(f, event->vendor))
			return "a value is too wide for its field";
	/* Some tables list a bare OFFCORE_RESPONSE, whose register is left for the user to fill. */
	if (value[FIELD_MSR_INDEX] || after_prefix(event->name, "offcore_response") ||
	    event_attribute(event, "Offcore") || event_attribute(event, "Offmodule"))
		return "needs an extra register, which KVM does not offer";
	if (value[FIELD_ANY_THREAD])
		return "needs AnyThread, which KVM reserves";
	if (value[FIELD_UMASK_EXT])
		return "needs the second unit mask, which KVM reserves";
	if (value[FIELD_EQUAL])
		return "needs the Equal bit, which KVM reserves";
	if (event->vendor == VENDOR_INTEL && !value[FIELD_CODE] && event->counters.gp)
		return "event 0 is no event on a general-purpose counter";
	if (is_amd_event(event, AMD_MERGE_EVENT))
		return "event 0xfff is no event: it merges a counter with the one below";
	if (!(event->counters.gp & offered.gp) && !(event->counters.fixed & offered.fixed))
		return "needs a counter that KVM does not offer";
	if (is_hybrid_pmu(event->pmu))
		return "KVM offers no PMU on a hybrid CPU";
	return NULL;
}

const char *why_unusable_in_kvm(const struct table_event *event)
{
	struct event_counters most = { .gp = LOW_BITS(KVM_MAX_NR_GP_COUNTERS),
				       .fixed = LOW_BITS(KVM_MAX_NR_FIXED_COUNTERS) };

	return why_unusable_in_guest(event, most);
}
