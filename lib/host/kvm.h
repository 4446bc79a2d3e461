/* SPDX-License-Identifier: GPL-2.0-only */
/* Include host/probe.h in place of this file. */
#include "host/probe.h"
