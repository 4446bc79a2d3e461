# SPDX-License-Identifier: GPL-2.0-only
"""Finds the kernel commit that broke the guest PMU. This is the code of scripts/bisect."""
