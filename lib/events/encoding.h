/* SPDX-License-Identifier: GPL-2.0-only */
/* Converts a table's event to register bits and to text, and says whether a guest can use it. */
#ifndef VPMU_EVENTS_ENCODING_H
#define VPMU_EVENTS_ENCODING_H

#include "events/table.h"
#include "vpmu/events.h"

#define KVM_MAX_NR_GP_COUNTERS	  8
#define KVM_MAX_NR_FIXED_COUNTERS 3
#define MAX_EVENT_SELECT	  0xfff /* AMD's has 12 bits, and Intel's 8 */
#define AMD_EVENT_HIGH_SHIFT	  24	/* bits 11:8 of AMD's event go in bits 35:32 */

/* The one description of each field, by which tables are read, checked and printed. */
struct field_info {
	const char *name;     /* in our output, and on perf's command line if perf has it */
	const char *json_key; /* in perf's and Intel's tables */
	uint64_t bits;	      /* in the event select register */
	bool intel_only;
	bool decimal; /* perf prints it in decimal */
};

extern const struct field_info event_fields[NR_EVENT_FIELDS];

uint64_t event_field_max(enum event_field field, enum vendor vendor);
/*
 * Returns the event's bits of an event select register, with no enable, ring or interrupt bit.
 * That is also perf_event_attr.config for PERF_TYPE_RAW. For an event that only a fixed counter
 * counts, it may be a pseudo-encoding, which perf accepts but the hardware does not.
 */
uint64_t event_selector(const struct table_event *event);
/* Decodes both vendors' fields, so that lint can report those of the wrong vendor. */
struct event_encoding encoding_of_selector(uint64_t selector);
/* Returns what perf programs for the event's name. For six Intel names, perf ignores the table. */
struct event_encoding encoding_in_perf(const struct table_event *event);
struct event_encoding arch_event_encoding(enum event_id event, enum vendor vendor);
struct event_encoding plain_encoding(uint64_t code, uint64_t umask);
bool encodings_equal(struct event_encoding a, struct event_encoding b);
/*
 * Intel's tables and perf name fixed counter N by a pseudo-encoding: event 0, unit mask N + 1.
 * Returns that unit mask, or 0 if no fixed counter counts @event.
 */
uint64_t fixed_pseudo_umask(enum event_id event);

/* Returns the like of "event=0xa3,umask=0x14,cmask=20", which perf accepts in "cpu/.../". */
const char *encoding_text(struct event_encoding encoding);
/* Returns the like of "gp0-3", "gp0,2-3", "fixed1" or "any". */
const char *counters_text(struct event_counters counters);

/* Returns why a guest with the counters @offered cannot count @event, or NULL if it can. */
const char *why_unusable_in_guest(const struct table_event *event, struct event_counters offered);
/* Asks the same for a guest with all the counters that KVM can offer. */
const char *why_unusable_in_kvm(const struct table_event *event);
/* From AMD's family 17h on, such an event takes an even counter, and the next for Merge. */
bool needs_counter_pair(const struct table_event *event);

#endif
