/* SPDX-License-Identifier: GPL-2.0-only */
/* Converts a table's events to JSON. docs/using/events.md promises the names of the fields. */
#ifndef VPMU_EVENTS_TO_JSON_H
#define VPMU_EVENTS_TO_JSON_H

#include <jansson.h>

#include "events/table.h"

/* Each returns JSON's null for NULL. Each byte of @text that is not UTF-8 becomes U+FFFD. */
json_t *text_to_json(const char *text);
json_t *location_to_json(struct location where);
json_t *event_to_json(const struct table_event *event);

#endif
