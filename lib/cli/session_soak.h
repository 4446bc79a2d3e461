/* SPDX-License-Identifier: GPL-2.0-only */
/* A soak runs the whole plan round after round, for --duration or "--seed random --repeat". */
#ifndef VPMU_CLI_SESSION_SOAK_H
#define VPMU_CLI_SESSION_SOAK_H

#include "cli/session.h"

/* Runs @plan in the rounds that the session's options ask for, and reports its cases. */
struct runner_totals session_soak(struct session *session, const struct plan *plan);
/* Returns a seed that is short enough to type. */
uint64_t random_seed(void);

#endif
