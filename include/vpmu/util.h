/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation that cannot fail, and other small helpers for host code. */
#ifndef VPMU_UTIL_H
#define VPMU_UTIL_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first_arg) \
	__attribute__((format(printf, format_index, first_arg)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Out of memory, these print a message and exit with EXIT_SUITE_ERROR. */
void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *array, size_t count, size_t size);
/* Returns NULL if @text is NULL. */
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

#define TEXT_SIZE 400

/* A formatted string, cut to TEXT_SIZE bytes, that lasts until the end of the enclosing block. */
#define TEXT(...) format_text((char[TEXT_SIZE]){ 0 }, __VA_ARGS__)
const char *format_text(char *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "vpmu-check: " and the message on standard error. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);

double monotonic_seconds(void);

#endif
