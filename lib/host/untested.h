/* SPDX-License-Identifier: GPL-2.0-only */
/* Include host/offers.h in place of this file. */
#include "host/offers.h"
