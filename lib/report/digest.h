/* SPDX-License-Identifier: GPL-2.0-only */
/* What needs no action, at a line for each cause: "KNOWN  title (9 cases of overflow.on_hlt)". */
#ifndef VPMU_OUTPUT_DIGEST_H
#define VPMU_OUTPUT_DIGEST_H

#include "report/console.h"
#include "util/names.h"

struct digest_line {
	const char *cause;
	struct name_set cases, hosts;
};

/* Zeroed, this is empty. */
struct digest {
	struct name_set causes;
	struct digest_line *lines;
};

/* Where to add the cases and hosts of @cause. The pointer lasts until the next call. */
struct digest_line *digest_line(struct digest *digest, const char *cause);
/* Prints the @max_lines causes with the most cases, and frees @digest. */
void digest_flush(struct digest *digest, const struct console *console, enum colour colour,
		  const char *label, size_t max_lines);

#endif
