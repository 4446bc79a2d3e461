/* SPDX-License-Identifier: GPL-2.0-only */
/* The version of vpmu-check. */
#ifndef VPMU_VERSION_H
#define VPMU_VERSION_H

/* The release, and the commit that this binary was built from: "0.1.0+gb5bc72b0a1c3". */
extern const char suite_version[];

#endif
