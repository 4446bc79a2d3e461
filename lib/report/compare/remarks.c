// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/remarks.h"

#include <stdlib.h>

#include "util/array.h"

void host_list_add(struct host_list *list, size_t host)
{
	if (list->count && list->numbers[list->count - 1] == host)
		return;
	list->numbers = grow_array(list->numbers, list->count, sizeof(*list->numbers));
	list->numbers[list->count++] = host;
}

size_t remarks_add(struct remarks *remarks, char *text, size_t host)
{
	size_t nr_seen = remarks->texts.count, number = name_set_take(&remarks->texts, text);

	if (number == nr_seen) {
		remarks->hosts = grow_array(remarks->hosts, nr_seen, sizeof(*remarks->hosts));
		remarks->hosts[number] = (struct host_list){};
	}
	host_list_add(&remarks->hosts[number], host);
	return number;
}

void remarks_free(struct remarks *remarks)
{
	for (size_t i = 0; i < remarks->texts.count; i++)
		free(remarks->hosts[i].numbers);
	free(remarks->hosts);
	name_set_free(&remarks->texts);
}
