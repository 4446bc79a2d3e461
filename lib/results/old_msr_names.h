/* SPDX-License-Identifier: GPL-2.0-only */
/* Users' known issues may have globs on messages from before those used Linux's register names. */
#ifndef VPMU_OLD_MSR_NAMES_H
#define VPMU_OLD_MSR_NAMES_H

/* A copy of @text with "selector 4 (MSR 0xc0010208)" for "MSR_F15H_PERF_CTL4 (0xc0010208)". */
char *with_old_msr_names(const char *text);

#endif
