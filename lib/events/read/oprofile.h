/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of OProfile's "events" and "unit_masks" files share. */
#ifndef VPMU_EVENTS_READ_OPROFILE_H
#define VPMU_EVENTS_READ_OPROFILE_H

#include "events/read/reader.h"

#define MAX_INCLUDE_DEPTH  8
#define MAX_INCLUDED_FILES 64

struct unit_mask {
	const char *name; /* NULL unless its line has "extra:" */
	const char *text;
	struct event_encoding encoding; /* every field but the event code */
	bool needs_pebs;
	struct location where;
};

enum mask_group_type {
	MASKS_MANDATORY, /* the group has one mask, which the event always takes */
	MASKS_EXCLUSIVE, /* the user picks one mask */
	MASKS_BITMASK,	 /* the user may OR several masks */
};

struct mask_group {
	const char *name;
	enum mask_group_type type;
	const char *default_text; /* a mask's name, a number, or "" */
	bool has_default_number;
	uint64_t default_number;
	const struct unit_mask *default_mask; /* NULL if the default is no single mask */
	struct unit_mask *masks;
	size_t nr_masks;
	bool is_used;
	struct location where;
};

struct oprofile {
	struct event_table *table;
	struct mask_group **groups;
	size_t nr_groups, nr_masks;
	struct multimap *groups_by_name;
	bool looks_like_intel; /* it has "extra:" or "counters:cpuid", which AMD's tables lack */
};

/* Calls @parse_line on each line of the table's file @name, and follows "include:" lines. */
typedef void oprofile_parser(struct oprofile *reader, char *line, struct location where);
void read_oprofile_file(struct oprofile *reader, const char *name, oprofile_parser *parse_line);

/* Describes one "key:value" word of a line. */
struct oprofile_tag {
	const char *key;
	bool required;
	const char **value; /* starts as NULL, and ends up pointing into the line */
};

void read_oprofile_tags(struct oprofile *reader, char *words, const struct oprofile_tag *tags,
			size_t nr_tags, struct location where);

void read_unit_masks(struct oprofile *reader);
/* Returns the group for "um:@names". Several names, with commas between, join their groups. */
const struct mask_group *use_mask_group(struct oprofile *reader, const char *names,
					struct location where);

#endif
