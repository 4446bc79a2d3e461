# SPDX-License-Identifier: GPL-2.0-only
"""Collects what a host prints, and finds its result there, or why it gave none."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from vpmu_common import JSON_START, find_result

from . import VERDICTS
from .remote import RESULT_FOLLOWS

_CANNOT_EXECUTE = 126  # an exit status of the shell
_SSH_FAILED = 255
_MAX_OUTPUT_MIB = 64  # vpmu-check reads no larger result


@dataclass
class HostOutput:
    output: bytearray = field(default_factory=bytearray)
    errors: bytearray = field(default_factory=bytearray)

    def add_line(self, line: bytes, is_error: bool) -> None:
        stream = self.errors if is_error else self.output
        if not is_error and line.rstrip(b"\r") == RESULT_FOLLOWS.encode():
            stream.clear()
        elif len(stream) <= _MAX_OUTPUT_MIB << 20:
            stream += line + b"\n"

    def last_error(self) -> str:
        lines = [line for line in self.errors.decode(errors="replace").splitlines()
                 if line.strip() and not line.startswith("Try '")]
        return lines[-1] if lines else "no message"

    def split_output(self) -> tuple[dict[str, Any] | None, bytes]:
        """Returns the result, and whatever else sudo or a logout script printed around it."""
        result, rest = find_result(self.output.decode(errors="replace"))
        return result, rest.encode() if result else bytes(self.output)

    def problem(self, status: int, has_result: bool) -> str | None:
        """Returns why the host's run does not count, or None if it does."""
        if len(self.output) > _MAX_OUTPUT_MIB << 20:
            return f"the result is larger than the limit of {_MAX_OUTPUT_MIB} MiB"
        if has_result:
            return None if status in VERDICTS else f"status {status}: {self.last_error()}"
        if JSON_START.search(self.output.decode(errors="replace")):
            return "half a result: its JSON is truncated or damaged"
        if status == _SSH_FAILED:
            return f"unreachable: {self.last_error()}"
        hint = "; if /tmp is noexec, give --remote-dir" if status == _CANNOT_EXECUTE else ""
        return f"did not run (status {status}): {self.last_error()}{hint}"
