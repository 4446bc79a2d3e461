/* SPDX-License-Identifier: GPL-2.0-only */
/* The one reader of users' text files: results, known issues, event tables and name lists. */
#ifndef VPMU_TEXT_FILE_H
#define VPMU_TEXT_FILE_H

#include <stdbool.h>
#include <stddef.h>

struct text_file {
	char *text;	   /* ends at its only NUL; NULL if the file was refused */
	size_t length;	   /* of @text */
	char *error;	   /* the cause of a refusal, without the file's name; otherwise NULL */
	unsigned int line; /* of the error, from 1; 0 if it is about the whole file */
};

/*
 * Reads @path ("-" is standard input), which is UTF-8, or UTF-16 with a byte order mark, and has at
 * most @limit_mib MiB. The text has no byte order mark, and "\n" ends its lines.
 *
 * Bytes that are not UTF-8 are left for the parser to refuse: it knows which are only in a comment,
 * and jansson checks them anyway. The caller frees @file->text or, on failure, @file->error.
 */
bool text_file_read(struct text_file *file, const char *path, unsigned int limit_mib);

#endif
