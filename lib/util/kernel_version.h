/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Parses versions of Linux, such as 6.1.195. As with KERNEL_VERSION(), a version is one number that
 * can be compared, but each of its three parts has 16 bits. 0 means that there is no version.
 */
#ifndef VPMU_KERNEL_VERSION_H
#define VPMU_KERNEL_VERSION_H

#include <stdbool.h>
#include <stdint.h>

#define VERSION_MAJOR(version)	((uint16_t)((version) >> 32))
#define VERSION_MINOR(version)	((uint16_t)((version) >> 16))
#define VERSION_PATCH(version)	((uint16_t)(version))
#define VERSION_SERIES(version) ((version) >> 16) /* major and minor */

/*
 * Returns the version that @text, which may be NULL, starts with; a missing part is 0. Points
 * *@rest, unless @rest is NULL, at what follows the version.
 */
uint64_t kernel_version_scan(const char *text, const char **rest);
/*
 * Returns the upstream stable version, given "uname -r", "uname -v" and /proc/version_signature,
 * which may be NULL. Debian's @uname_r says 6.1.0 where its @uname_v says 6.1.195. Ubuntu's
 * @uname_r says 6.8.0 where its @signature ends in 6.8.12.
 */
uint64_t kernel_version_parse(const char *uname_r, const char *uname_v, const char *signature);
/*
 * Returns whether @release ("uname -r") is a distribution's, such as 5.14.0-570.el9, for which
 * kernel_version_parse() found no patch level. @stable_version is that function's result, as text.
 */
bool kernel_hides_stable_version(const char *release, const char *stable_version);

#endif
