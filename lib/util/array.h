/* SPDX-License-Identifier: GPL-2.0-only */
/* Arrays that grow one element at a time, with no capacity to store. */
#ifndef VPMU_ARRAY_H
#define VPMU_ARRAY_H

#include "vpmu/util.h"

/* Makes room for element @count, by doubling at each power of two. Allocate in no other way. */
static inline void *grow_array(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	return xreallocarray(array, count ? 2 * count : 1, size);
}

#endif
