/* SPDX-License-Identifier: GPL-2.0-only */
/* Include util/escape.h in place of this file. */
#include "util/escape.h"
