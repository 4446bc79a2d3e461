/* SPDX-License-Identifier: GPL-2.0-only */
/* Versions of Linux, such as 6.1.195. */
#ifndef VPMU_KERNEL_VERSION_H
#define VPMU_KERNEL_VERSION_H

struct kernel_version {
	unsigned int major, minor, patch;
};

/*
 * The version that @text starts with; a part that it lacks is 0. Points *@rest, unless @rest is
 * NULL, at what follows.
 */
struct kernel_version kernel_version_scan(const char *text, const char **rest);
/* From "uname -r" and "uname -v". Debian's release says 6.1.0, and its build says 6.1.195. */
struct kernel_version kernel_version_parse(const char *release, const char *build);
/* Like strcmp(). */
int kernel_version_compare(struct kernel_version a, struct kernel_version b);

#endif
