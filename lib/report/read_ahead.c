// SPDX-License-Identifier: GPL-2.0-only
#include "report/read_ahead.h"

#include <pthread.h>

#include "report/json_arena.h"
#include "vpmu/util.h"

#define DEPTH 6

struct read_ahead {
	char *const *paths;
	size_t count, nr_started, nr_taken;
	struct load {
		result_load_fn *loader;
		const char *path;
		pthread_t thread;
		bool threaded;
		struct run_result run;
		char *error;
	} loads[DEPTH];
};

static void *run_load(void *argument)
{
	struct load *load = argument;

	json_arena_open();
	load->loader(load->path, &load->run, &load->error);
	json_arena_close();
	return NULL;
}

static void start_loads(struct read_ahead *queue)
{
	while (queue->nr_started < queue->count && queue->nr_started < queue->nr_taken + DEPTH) {
		struct load *load = &queue->loads[queue->nr_started % DEPTH];

		load->path = queue->paths[queue->nr_started++];
		load->threaded = !pthread_create(&load->thread, NULL, run_load, load);
	}
}

struct read_ahead *read_ahead_start(char *const *paths, size_t count, result_load_fn *loader)
{
	struct read_ahead *queue = xcalloc(1, sizeof(*queue));

	json_arena_install();
	queue->paths = paths;
	queue->count = count;
	for (size_t i = 0; i < DEPTH; i++)
		queue->loads[i].loader = loader;
	start_loads(queue);
	return queue;
}

bool read_ahead_next(struct read_ahead *queue, struct run_result *run, char **error)
{
	struct load *load = &queue->loads[queue->nr_taken++ % DEPTH];

	if (load->threaded)
		pthread_join(load->thread, NULL);
	else
		run_load(load);
	*run = load->run;
	*error = load->error;
	start_loads(queue);
	return !*error;
}
