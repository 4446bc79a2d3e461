/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts a fleet into groups of like hosts, and finds the odd ones in each. */
#ifndef VPMU_GROUPS_H
#define VPMU_GROUPS_H

#include "report/describe.h"
#include "report/fleet.h"

void form_groups(struct fleet *fleet);
void free_groups(struct fleet *fleet);

/* What the group's hosts share, to be freed with details_free(). */
struct details describe_group(const struct fleet *fleet, const struct group *group);

char *describe_split(const struct group *group);

void title_groups(struct fleet *fleet);

/* Fills in each cohort's oddity, and the group's split cases. */
void find_odd_hosts(const struct fleet *fleet, struct group *group);

#endif
