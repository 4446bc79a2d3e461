// SPDX-License-Identifier: GPL-2.0-only
/* Saves a result in a directory: writes it under a temporary name, syncs it, and renames it. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "results/store.h"
#include "vpmu/util.h"

/* Like "mkdir -p". This and the other functions that return an int return 0 or an errno. */
static int make_directories(const char *dir)
{
	char *path = xasprintf("%s/", dir);
	int error = *dir ? 0 : ENOENT;

	for (char *slash = path; !error && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST)
			error = errno;
		*slash = '/';
	}
	free(path);
	return error;
}

/* Writes @run, or one byte if it is NULL, to a new file. */
static int write_file(const char *path, const struct run_result *run)
{
	FILE *file = fopen(path, "wxe");
	int error = 0;

	if (!file)
		return errno;
	if (run)
		result_write_json(run, file);
	else
		fputc('\n', file);
	if (fflush(file) || ferror(file) || fsync(fileno(file)))
		error = errno ?: EIO;
	return fclose(file) && !error ? errno : error;
}

/* Returns DIR/HOST-DATE-TIME, with the host's name made safe for a file name. */
static char *path_stem(const struct run_result *run, const char *dir)
{
	const char *hostname = run->host.hostname ?: "";
	char host[HOST_NAME_MAX + 1], stamp[sizeof("20000101-000000")];
	time_t now = time(NULL);
	struct tm utc;

	snprintf(host, sizeof(host), "%s", *hostname ? hostname : "host");
	for (char *c = host; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == host || !strchr("-.", *c)))
			*c = '_';
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime_r(&now, &utc));
	return xasprintf("%s%s%s-%s", dir, dir[strlen(dir) - 1] == '/' ? "" : "/", host, stamp);
}

/* Gives @temporary the name STEM.json or, if that exists, STEM_2.json and so on. Frees @stem. */
static int publish(const char *temporary, char *stem, char **path)
{
	int error = EEXIST;

	for (unsigned int copy = 1; error == EEXIST; copy++) {
		free(*path);
		*path = xasprintf("%s%s.json", stem, copy > 1 ? TEXT("_%u", copy) : "");
		error = renameat2(AT_FDCWD, temporary, AT_FDCWD, *path, RENAME_NOREPLACE) ? errno :
											    0;
		if (error == EINVAL || error == ENOSYS) /* NFS and 9p lack RENAME_NOREPLACE */
			error = link(temporary, *path) ? errno : 0;
	}
	free(stem);
	return error;
}

char *result_save(const struct run_result *run, const char *dir, char **error)
{
	/* Hidden and not *.json, so that no glob takes a file that a kill leaves for a result. */
	char *temporary = xasprintf("%s/.vpmu-check-%d-%.9f", dir, getpid(), monotonic_seconds());
	int cause = make_directories(dir) ?: write_file(temporary, run);
	char *path = NULL;

	if (!cause && run)
		cause = publish(temporary, path_stem(run, dir), &path);
	unlink(temporary);
	free(temporary);
	*error = cause ? xasprintf("cannot save the result in %s: %s", dir, strerror(cause)) : NULL;
	if (cause)
		free(path);
	return cause ? NULL : path;
}

bool result_dir_prepare(const char *dir, char **error)
{
	result_save(NULL, dir, error);
	return !*error;
}

bool result_dir_check(const char *dir, char **error)
{
	char *copy = xstrdup(dir), *nearest = copy;
	bool takes_files;

	/* The nearest directory that exists is the one in which the others would be created. */
	while (*nearest && access(nearest, F_OK) && errno == ENOENT)
		nearest = dirname(nearest);
	takes_files = result_dir_prepare(nearest, error);
	free(copy);
	return takes_files;
}
