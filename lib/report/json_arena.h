/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lets one thread's jansson allocate by moving a pointer. A result is some twenty thousand tiny
 * blocks, and over thousands of results malloc() scatters them until most accesses miss the cache.
 */
#ifndef VPMU_JSON_ARENA_H
#define VPMU_JSON_ARENA_H

/* Before any thread starts. Outside an arena jansson still uses malloc() and free(). */
void json_arena_install(void);

/* No JSON value may be made on one side of these and used on the other. */
void json_arena_open(void);
void json_arena_close(void);

#endif
