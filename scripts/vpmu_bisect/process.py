# SPDX-License-Identifier: GPL-2.0-only
"""Runs the long commands of a bisection, and quotes their logs."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any, Sequence


def call(command: Sequence[str | Path], **options: Any) -> int:
    """Like subprocess.call(), but an interrupted child may clean up, and is waited for."""
    with subprocess.Popen(command, **options) as child:
        try:
            return child.wait()
        except BaseException:
            child.terminate()
            child.wait()
            raise


def last_lines(log: Path, count: int = 15) -> str:
    lines = log.read_text(errors="replace").splitlines()[-count:]
    return "".join(f"    {line}\n" for line in lines) + f"    (from {log})"
