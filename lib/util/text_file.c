// SPDX-License-Identifier: GPL-2.0-only
/* Reads a user's text file, up to a limit, as UTF-8 with "\n" at the ends of its lines. */
#include "util/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unistr.h>

#include "vpmu/util.h"

#define PIPE_BUFFER_BYTES ((size_t)64 << 10)

#define UTF8_BOM    "\xef\xbb\xbf"
#define UTF16LE_BOM "\xff\xfe"
#define UTF16BE_BOM "\xfe\xff"

#define refuse(file, ...) ((file)->error = xasprintf(__VA_ARGS__), false)

/* A regular file takes one allocation. Anything else has no size, so its buffer doubles. */
static bool read_bytes(struct text_file *file, int fd, unsigned int limit_mib)
{
	size_t limit = (size_t)limit_mib << 20, capacity = 0;
	struct stat status = {};

	fstat(fd, &status);
	while (MAX(file->length, (size_t)status.st_size) <= limit) {
		ssize_t got;

		if (file->length == capacity) {
			capacity = capacity ? 2 * capacity : status.st_size + PIPE_BUFFER_BYTES;
			capacity = MIN(capacity, limit + 1);
			file->text = xreallocarray(file->text, capacity, 1);
		}
		got = TEMP_FAILURE_RETRY(
			read(fd, file->text + file->length, capacity - file->length));
		if (got < 0)
			return refuse(file, "%s", strerror(errno));
		if (!got) {
			file->text[file->length] = '\0';
			return true;
		}
		file->length += got;
	}
	return refuse(file, "larger than the limit of %u MiB", limit_mib);
}

static bool starts_with(const struct text_file *file, const char *mark)
{
	return !strncmp(file->text, mark, strlen(mark));
}

/* PowerShell's ">" writes UTF-16. glibc's iconv needs a module for it; a static binary has none. */
static bool convert_utf16(struct text_file *file)
{
	uint16_t *units = (uint16_t *)file->text;
	size_t count = file->length / sizeof(*units);
	uint8_t *utf8;

	if (file->length % sizeof(*units))
		return refuse(file, "cannot convert from UTF-16: it ends in half a character");
	if (starts_with(file, UTF16BE_BOM))
		for (size_t i = 0; i < count; i++)
			units[i] = be16toh(units[i]);
	utf8 = u16_to_u8(units, count, NULL, &file->length);
	if (!utf8)
		return refuse(file, "cannot convert from UTF-16: %s",
			      errno == ENOMEM ? strerror(errno) : "it has half a surrogate pair");
	free(file->text);
	file->text = xreallocarray(utf8, file->length + 1, 1);
	file->text[file->length] = '\0';
	return true;
}

/* Drops the byte order mark, turns CRLF and CR into "\n", and refuses a NUL. */
static bool normalize(struct text_file *file)
{
	const char *in = file->text + (starts_with(file, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
	const char *end = file->text + file->length;
	char *out = file->text;

	for (;;) {
		size_t span = strchrnul(in, '\r') - in;

		if (out != in)
			memmove(out, in, span);
		out += span;
		in += span;
		if (!*in)
			break;
		in += in[1] == '\n' ? 2 : 1;
		*out++ = '\n';
	}
	*out = '\0';
	file->length = out - file->text;
	if (in == end)
		return true;
	file->line = 1;
	for (const char *c = file->text; *c; c++)
		file->line += *c == '\n';
	return refuse(file, "a NUL byte: this is not text, or is UTF-16 with no byte order mark");
}

bool text_file_read(struct text_file *file, const char *path, unsigned int limit_mib)
{
	int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	bool ok;

	*file = (struct text_file){ 0 };
	if (fd < 0)
		return refuse(file, "%s", strerror(errno));
	ok = read_bytes(file, fd, limit_mib);
	close(fd);
	if (ok && (starts_with(file, UTF16LE_BOM) || starts_with(file, UTF16BE_BOM)))
		ok = convert_utf16(file);
	if (ok && normalize(file))
		return true;
	free(file->text);
	file->text = NULL;
	file->length = 0;
	return false;
}
