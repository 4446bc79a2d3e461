/* SPDX-License-Identifier: GPL-2.0-only */
/* Errors that come from a limit on this process, and so say nothing about KVM. */
#ifndef VPMU_LIMITS_H
#define VPMU_LIMITS_H

#include <stdbool.h>

bool error_is_a_limit(int error);
/* Writes strerror(), and the limit that may have caused it, to @text, which has TEXT_SIZE bytes. */
const char *describe_limit(char *text, int error);
/* Exits a test's process with that text on stderr, which the runner reports as the case's error. */
_Noreturn void exit_for_lack_of_resource(const char *what, int error);

#endif
