/* SPDX-License-Identifier: GPL-2.0-only */
/* Include host/contention.h in place of this file. */
#include "host/contention.h"
