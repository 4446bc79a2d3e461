/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers what a result records about its host. */
#ifndef VPMU_HOST_SUMMARY_H
#define VPMU_HOST_SUMMARY_H

#include "results/result.h"
#include "vpmu/host.h"

void host_summarize(const struct host *host, struct host_summary *summary);

#endif
