/* SPDX-License-Identifier: GPL-2.0-only */
/* Errors that come from a limit on this process, and so are no verdict on KVM. */
#ifndef VPMU_LIMITS_H
#define VPMU_LIMITS_H

#include <stdbool.h>

bool error_is_a_limit(int error);
/* strerror(), and the limit that may be behind it. @text has TEXT_SIZE. */
const char *describe_limit(char *text, int error);
/* For a test's process: the runner makes its last words the case's error. */
_Noreturn void give_up_for_lack(const char *what, int error);

#endif
