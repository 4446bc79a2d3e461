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

#include "results/json_output.h"
#include "results/store.h"
#include "vpmu/util.h"

/* Hidden and not *.json, so that no glob takes a file that a kill leaves for a result. */
#define TEMPORARY_PATH "%s/.vpmu-check-XXXXXX"
#define CANNOT_SAVE    "cannot save the result in %s: %s"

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

/* Writes @run, or one byte if it is NULL, to the file that @template names. */
static int write_temporary(char *template, const struct run_result *run)
{
	int fd = mkostemp(template, O_CLOEXEC), error = 0;
	mode_t mask = umask(0);
	FILE *file;

	umask(mask);
	if (fd < 0)
		return errno;
	fchmod(fd, 0666 & ~mask); /* mkostemp() lets only the owner read */
	file = fdopen(fd, "w");
	if (file && run)
		result_write_json(run, file);
	else if (file)
		fputc('\n', file);
	if (!file || fflush(file) || ferror(file) || fsync(fd))
		error = errno ?: EIO;
	if ((file ? fclose(file) : close(fd)) && !error)
		error = errno;
	if (error)
		unlink(template);
	return error;
}

bool result_dir_prepare(const char *dir, char **error)
{
	char *temporary = xasprintf(TEMPORARY_PATH, dir);
	int cause = make_directories(dir) ?: write_temporary(temporary, NULL);

	if (cause)
		*error = xasprintf(CANNOT_SAVE, dir, strerror(cause));
	else
		unlink(temporary);
	free(temporary);
	return !cause;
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

static int rename_without_replacing(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	/* NFS and 9p do not support RENAME_NOREPLACE. */
	if ((errno != EINVAL && errno != ENOSYS) || link(from, to))
		return errno;
	unlink(from);
	return 0;
}

/* Renames @temporary to STEM.json or, if that exists, to STEM_2.json and so on. Frees @stem. */
static int publish(const char *temporary, char *stem, char **path)
{
	int error = EEXIST;

	for (unsigned int copy = 1; error == EEXIST; copy++) {
		free(*path);
		*path = xasprintf("%s%s.json", stem, copy > 1 ? TEXT("_%u", copy) : "");
		error = rename_without_replacing(temporary, *path);
	}
	if (error)
		unlink(temporary);
	free(stem);
	return error;
}

char *result_save(const struct run_result *run, const char *dir, char **error)
{
	char *temporary = xasprintf(TEMPORARY_PATH, dir), *path = NULL;
	int cause = make_directories(dir) ?: write_temporary(temporary, run);

	cause = cause ?: publish(temporary, path_stem(run, dir), &path);
	free(temporary);
	if (!cause)
		return path;
	*error = xasprintf(CANNOT_SAVE, dir, strerror(cause));
	free(path);
	return NULL;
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
