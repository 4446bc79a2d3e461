/* SPDX-License-Identifier: GPL-2.0-only */
/* Include results/result.h in place of this file. */
#include "results/result.h"
