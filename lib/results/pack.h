/* SPDX-License-Identifier: GPL-2.0-only */
/* A case's result as plain bytes, for another process of the same binary. It is no saved format. */
#ifndef VPMU_PACK_H
#define VPMU_PACK_H

#include "results/result.h"

/* Each returns the end of the bytes. The caller sees to it that there is room. */
char *case_result_pack(const struct case_result *c, char *bytes);
const char *case_result_unpack(struct case_result *c, const char *bytes);

#endif
