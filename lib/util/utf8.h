/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks and repairs UTF-8, with libunistring: a static binary has no locale for mbrtowc(). */
#ifndef VPMU_UTF8_H
#define VPMU_UTF8_H

#include <stdbool.h>

#define UTF8_REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */

bool is_utf8(const char *text);
/* A copy of @text, with U+FFFD for each byte that is part of no character. The caller frees it. */
char *utf8_repair(const char *text);

#endif
