# SPDX-License-Identifier: GPL-2.0-only
"""Boots unmodified Linux and KVM on QEMU with an emulated PMU. See docs/developing/lab.md.

From another script, with lab/ on sys.path:

    from vpmu_lab import Job, Machine, boot
    status = boot(Machine(cpu="amd"), Job(["dmesg"]), sys.stdout.buffer, sys.stderr.buffer)
"""

from .errors import LabError, UsageError
from .launch import boot
from .models import MODELS
from .spec import Job, Machine

__all__ = ["MODELS", "Job", "LabError", "Machine", "UsageError", "boot"]
