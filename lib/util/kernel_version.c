// SPDX-License-Identifier: GPL-2.0-only
/* Parses versions of Linux, and finds the upstream stable version of a distribution's kernel. */
#include "util/kernel_version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

uint64_t kernel_version_scan(const char *text, const char **rest)
{
	const char *next = text ?: "", *scanned = next;
	uint64_t version = 0;

	/* The major, minor and patch numbers are at bits 32, 16 and 0. */
	for (int shift = 32; shift >= 0 && isdigit((unsigned char)*next); shift -= 16) {
		char *end;
		uint64_t number = strtoul(next, &end, 10);

		if (number > UINT16_MAX)
			break;
		version |= number << shift;
		scanned = end;
		next = end + (*end == '.');
	}
	if (rest)
		*rest = scanned;
	return version;
}

/* Debian has its version in "uname -v", and Ubuntu at the end of /proc/version_signature. */
uint64_t kernel_version_parse(const char *uname_r, const char *uname_v, const char *signature)
{
	const char *debian = strstr(uname_v, "Debian "), *ubuntu = strrchr(signature ?: "", ' ');
	const char *space = ubuntu ?: strchr(debian ?: "", ' ');
	uint64_t named = kernel_version_scan(uname_r, NULL);
	uint64_t packaged = space ? kernel_version_scan(space + 1, NULL) : named;

	return VERSION_SERIES(packaged) == VERSION_SERIES(named) ? packaged : named;
}

/* A distribution's release, such as 5.14.0-570.el9, may not say which stable fixes it has. */
bool kernel_hides_stable_version(const char *release, const char *stable_version)
{
	const char *rest;

	kernel_version_scan(release, &rest);
	return rest[0] == '-' && isdigit((unsigned char)rest[1]) &&
	       !VERSION_PATCH(kernel_version_scan(stable_version, NULL));
}
