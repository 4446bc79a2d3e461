# SPDX-License-Identifier: GPL-2.0-only
"""Runs "vpmu-check report", which alone judges a result."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Sequence

from vpmu_common import is_option

_VERDICT_OPTIONS = ("--strict", "--require-pmu")


class Report:
    def __init__(self, binary: Path, run_arguments: Sequence[str]) -> None:
        policy = [option for option in _VERDICT_OPTIONS
                  if any(is_option(word, option) for word in run_arguments)]
        self._command = [str(binary.absolute()), "report", *policy]

    def of_result(self, result: bytes) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([*self._command, "-"], input=result, capture_output=True)

    def as_html(self, directory: Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([*self._command, "--format", "html", directory.absolute()],
                              capture_output=True)

    def show(self, directory: Path, output_format: str) -> int:
        # With SIGPIPE and SIGXFSZ still ignored, "report" can say what it could not write.
        return subprocess.call([*self._command, "--format", output_format, directory.absolute()],
                               restore_signals=False)
