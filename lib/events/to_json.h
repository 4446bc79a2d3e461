/* SPDX-License-Identifier: GPL-2.0-only */
/* Events and their places as JSON. docs/using/events.md promises the names of these fields. */
#ifndef VPMU_EVENTS_TO_JSON_H
#define VPMU_EVENTS_TO_JSON_H

#include <jansson.h>

#include "events/table.h"

#define EVENTS_FORMAT_VERSION 1

/* null for NULL. A file's name need not be UTF-8, so each bad byte becomes U+FFFD. */
json_t *text_to_json(const char *text);
/* {"file": ..., "line": ...}, or null for nowhere. */
json_t *location_to_json(struct location where);
/* null for NULL. */
json_t *event_to_json(const struct table_event *event);

#endif
