# SPDX-License-Identifier: GPL-2.0-only
"""Runs vpmu-check on many hosts over SSH, and reports on all. This is the code of scripts/fleet."""

from vpmu_common import EXIT_ERROR, EXIT_FAILED, EXIT_PASSED, EXIT_UNTESTED

# The exit statuses that are a verdict on a host, from the best to the worst.
VERDICTS = (EXIT_PASSED, EXIT_UNTESTED, EXIT_ERROR, EXIT_FAILED)
