/* SPDX-License-Identifier: GPL-2.0-only */
/* Texts that several hosts may share, each kept once with the hosts that it is about. */
#ifndef VPMU_REMARKS_H
#define VPMU_REMARKS_H

#include "util/names.h"

struct host_list {
	size_t *numbers;
	size_t count;
};

/* Add all that is said of one host before the next. A host is then listed only once. */
void host_list_add(struct host_list *list, size_t host);

/* Zeroed, this is empty. */
struct remarks {
	struct name_set texts;
	struct host_list *hosts; /* for each text */
};

/* Takes over @text. Returns its number, which is ->texts.count - 1 if it is new. */
size_t remarks_add(struct remarks *remarks, char *text, size_t host);
void remarks_free(struct remarks *remarks);

#endif
