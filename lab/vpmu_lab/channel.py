# SPDX-License-Identifier: GPL-2.0-only
"""Reads the frames that guest/agent.c sends."""

import os
import select
import struct
import time

BOOTED, STDOUT, STDERR, FINISHED, SYMBOLS, WAITING, FIRST_ARCHIVE = range(7)

BOOT_TIMEOUT = 300

_HEADER = struct.Struct("<II")


def wait_for_boot(fd: int, timeout: float) -> None:
    """The first frame of a cold boot is always BOOTED."""
    limit = min(timeout, BOOT_TIMEOUT)
    try:
        read_frame(fd, time.monotonic() + limit)
    except TimeoutError:
        raise TimeoutError(f"the boot did not end within {limit:g} s") from None


def read_frame(fd: int, deadline: float | None) -> tuple[int, bytes]:
    """The next frame's kind and bytes. Raises EOFError, or TimeoutError at a monotonic time."""
    kind, size = _HEADER.unpack(_read_exactly(fd, _HEADER.size, deadline))
    return kind, _read_exactly(fd, size, deadline)


def _read_exactly(fd: int, size: int, deadline: float | None) -> bytes:
    data = b""
    while len(data) < size:
        if deadline is not None:
            remaining = deadline - time.monotonic()
            if remaining <= 0 or not select.select([fd], [], [], remaining)[0]:
                raise TimeoutError
        more = os.read(fd, size - len(data))
        if not more:
            raise EOFError
        data += more
    return data
