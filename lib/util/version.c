// SPDX-License-Identifier: GPL-2.0-only
#include "util/version.h"

const char suite_version[] = VPMU_VERSION;
