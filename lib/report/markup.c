// SPDX-License-Identifier: GPL-2.0-only
/* A printf() for XML and HTML, which escapes the strings that it inserts. */
#include "report/document.h"
#include "util/escape.h"

void markup(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (const char *c = format; *c; c++) {
		if (*c != '%' || *++c == '%')
			fputc_unlocked(*c, out);
		else if (*c == 's')
			put_markup_text(out, va_arg(args, const char *));
		else /* %zu or %ld, which x86-64 passes alike */
			fprintf(out, *c++ == 'z' ? "%zu" : "%ld", va_arg(args, long));
	}
	va_end(args);
}
