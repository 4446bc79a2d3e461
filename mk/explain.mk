# SPDX-License-Identifier: GPL-2.0-only
.PHONY: event-page

event-page: all ## Write docs/tested/architectural-events.md from what "explain" says
	scripts/event-page > build/event-page.md
	cp build/event-page.md docs/tested/architectural-events.md
