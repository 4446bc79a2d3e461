# SPDX-License-Identifier: GPL-2.0-only
"""Patches KVM, runs the suite on it in the lab, and reports what the suite noticed.

A mutant is a patch that puts a bug into KVM, which the suite must catch. A fix is a patch that
takes a real bug out, so that a failing case must pass.
"""
