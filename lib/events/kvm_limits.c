// SPDX-License-Identifier: GPL-2.0-only
/* What KVM, up to Linux 6.12, lets a guest program. */
#include "events/encoding.h"
#include "events/table.h"
#include "events/text.h"

#define KVM_GP_COUNTERS	   0xff
#define KVM_FIXED_COUNTERS 0x7

static bool is_out_of_range(const struct table_event *event)
{
	for (enum event_field f = 0; f < NR_ENCODING_FIELDS; f++)
		if (event->encoding.field[f] > event_field_max(f, event->vendor))
			return true;
	return false;
}

const char *event_obstacle_given(const struct table_event *event, struct event_counters offered)
{
	const uint64_t *value = event->encoding.field;

	if (is_out_of_range(event))
		return "a value is too wide for its field";
	/* Some tables list a bare OFFCORE_RESPONSE, whose register is left for the user to fill. */
	if (value[FIELD_MSR_INDEX] || after_prefix(event->name, "offcore_response"))
		return "needs an extra register, which KVM does not offer";
	if (value[FIELD_ANY_THREAD])
		return "needs AnyThread, which KVM reserves";
	if (value[FIELD_UMASK_EXT])
		return "needs the second unit mask, which KVM reserves";
	if (value[FIELD_EQUAL])
		return "needs the Equal bit, which KVM reserves";
	if (event->vendor == VENDOR_INTEL && !value[FIELD_CODE] && event->counters.gp)
		return "event 0 is no event on a general-purpose counter";
	if (!(event->counters.gp & offered.gp) && !(event->counters.fixed & offered.fixed))
		return "needs a counter that KVM does not offer";
	if (event_is_hybrid(event))
		return "KVM offers no PMU on a hybrid CPU";
	return NULL;
}

const char *event_guest_obstacle(const struct table_event *event)
{
	return event_obstacle_given(event,
				    (struct event_counters){ KVM_GP_COUNTERS, KVM_FIXED_COUNTERS });
}
