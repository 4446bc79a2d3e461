/* SPDX-License-Identifier: GPL-2.0-only */
/* The exit statuses of vpmu-check. */
#ifndef VPMU_EXIT_STATUS_H
#define VPMU_EXIT_STATUS_H

enum exit_status {
	EXIT_PASSED = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_SUITE_ERROR = 3,
	EXIT_UNTESTABLE = 4, /* nothing could be tested; kselftest's KSFT_SKIP */

	/* What "git bisect run" understands. */
	EXIT_BISECT_SKIP = 125,
	EXIT_BISECT_ABORT = 128,
	EXIT_BISECT_INTERRUPTED = 130,
};

/* Prints "out of memory", and exits with EXIT_SUITE_ERROR. */
_Noreturn void out_of_memory(void);

#endif
