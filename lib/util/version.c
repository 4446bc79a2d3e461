// SPDX-License-Identifier: GPL-2.0-only
/* The only file that is rebuilt for each commit: the build defines VPMU_VERSION for it. */
#include "util/version.h"

const char suite_version[] = VPMU_VERSION;
