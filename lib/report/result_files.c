// SPDX-License-Identifier: GPL-2.0-only
/* Lists saved results, and loads the next few in threads, since parsing them is slow. */
#include "report/result_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "results/store.h"

/* To save memory, fewer results load at once if a file is far above the usual size. */
#define MAX_LARGE_LOADS	 2
#define LARGE_FILE_BYTES (4 << 20)

bool is_result_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static int is_result_name(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && !strcmp(strrchr(entry->d_name, '.') ?: "", ".json");
}

bool result_files_add(struct list *paths, const char *path)
{
	struct dirent **entries = NULL;
	int count;

	if (!is_result_folder(path)) {
		list_add(paths, path);
		return true;
	}
	count = scandir(path, &entries, is_result_name, versionsort);
	if (count <= 0)
		complain("%s: %s", path,
			 count ? strerror(errno) : "the directory has no *.json file");
	for (int i = 0; i < count; i++) {
		list_add_text(paths, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
			      entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return count > 0;
}

char *qualified_host_name(const char *hostname, const char *path)
{
	char *stem = pool_strdup(basename(path)), *dot = strrchr(stem, '.');

	if (dot && dot != stem && !strcmp(dot, ".json"))
		*dot = '\0';
	if (!hostname || strstr(stem, hostname) == stem)
		return stem;
	return pool_printf("%s:%s", hostname, stem);
}

static void *run_load(void *argument)
{
	struct load *load = argument;

	result_load(load->path, load->with_measurements, &load->run, &load->error);
	return NULL;
}

static void start_loads(struct read_ahead *queue)
{
	for (size_t i; (i = queue->nr_started) < queue->paths.count; queue->nr_started++) {
		struct load *load = &queue->loads[i % MAX_LOADS];
		struct stat file;
		bool is_large =
			!stat(queue->paths.items[i], &file) && file.st_size > LARGE_FILE_BYTES;

		if (i - queue->nr_taken >= (is_large ? MAX_LARGE_LOADS : MAX_LOADS))
			break;
		*load = (struct load){ .path = queue->paths.items[i] };
		load->with_measurements =
			queue->measurements_every && !(i % queue->measurements_every);
		load->has_thread = !pthread_create(&load->thread, NULL, run_load, load);
	}
}

struct run_result read_ahead_next(struct read_ahead *queue)
{
	struct load *load = &queue->loads[queue->nr_taken % MAX_LOADS];
	struct run_result run;

	start_loads(queue);
	if (load->has_thread)
		pthread_join(load->thread, NULL);
	else
		run_load(load);
	run = load->run;
	run.absent = load->error ?: run.absent; /* text: why this host has no usable result */
	if (load->error && !queue->is_quiet)
		complain("%s", load->error);
	queue->nr_unreadable += !!load->error;
	queue->nr_taken++;
	start_loads(queue);
	return run;
}
