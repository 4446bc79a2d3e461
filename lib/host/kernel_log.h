/* SPDX-License-Identifier: GPL-2.0-only */
/* Watches the kernel's log for reports: warnings, oopses, and those of lockdep, KASAN or UBSAN. */
#ifndef VPMU_KERNEL_LOG_H
#define VPMU_KERNEL_LOG_H

#include <stdatomic.h>

#include "vpmu/util.h"

/* From the least grave to the gravest. */
enum report_kind {
	REPORT_NONE,
	REPORT_FROM_ELSEWHERE, /* from code other than KVM and perf */
	REPORT_UNREADABLE,     /* the kernel counted a report, but this user may not read the log */
	REPORT_MSR_ERROR,      /* KVM or perf made an access to an MSR that faulted */
	REPORT_FROM_KVM,       /* any other report from KVM or perf */
};

struct kernel_report {
	enum report_kind kind;
	char headline[TEXT_SIZE];
	char *lines; /* for the caller to free; NULL unless the report is KVM's or perf's */
};

/* Returns the first report of the gravest kind in the text @log. */
struct kernel_report kernel_report_find(const char *log);

/* Processes may share a watch, in shared memory. Only one of them then sees each report. */
struct kernel_watch {
	int log_fd;		 /* /dev/kmsg, or -1 if this user may not read it */
	atomic_ulong nr_reports; /* the kernel's own count, for when the log is unreadable */
	char earlier[TEXT_SIZE]; /* the headline of a report of KVM's or perf's before the watch */
	char elsewhere[TEXT_SIZE]; /* the headline of the first unrelated report during the watch */
};

void kernel_watch_begin(struct kernel_watch *watch);
/* Returns the gravest report since the last call. An unrelated one only sets @watch->elsewhere. */
struct kernel_report kernel_watch_check(struct kernel_watch *watch);
void kernel_watch_end(struct kernel_watch *watch);

#endif
