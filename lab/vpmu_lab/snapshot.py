# SPDX-License-Identifier: GPL-2.0-only
"""Boots a kernel once, up to where init asks for its job, and keeps the machine's state."""

import json
import os
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from . import cache, channel, emulator, process, qemu
from .errors import LabError
from .kernels import Kernel
from .spec import Machine

# Snapshots take up to 110 MB each. "make test" uses about 60, and if they did not all fit, each
# run of it would push out the ones that it needs next.
_KEPT = 80
# A boot needs no noise, and without it the noisy models share the plain ones' snapshots.
_NO_NOISE = {"max_skid": 0, "noisy_cycles": False, "busy_sibling": False}


def open_state(machine: Machine, kernel: Kernel, scratch: Path, timeout: float) -> BinaryIO:
    """Opens the snapshot of this machine with the initramfs in scratch, and takes it if need be."""
    # Machines that differ only in how they count share a snapshot.
    machine = replace(machine, seed=Machine.seed, faults=(), quirks=(), break_counter=None)
    key = cache.key(str(emulator.build()), str(kernel.image.stat().st_mtime_ns),
                    scratch / qemu.INITRAMFS, *qemu.arguments(machine, kernel, _NO_NOISE))
    with cache.locked(f"snapshot-{key}") as path:
        with suppress(FileNotFoundError):
            state = open(path, "rb")
            os.utime(state.fileno())
            return state
        cache.remove_abandoned("snapshot-*.partial")
        partial = path.with_suffix(".partial")
        try:
            _take(machine, kernel, scratch, timeout, partial)
            state = open(partial, "rb")
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)
    cache.keep_newest("snapshot-" + "?" * len(key), _KEPT)
    return state


def _take(machine: Machine, kernel: Kernel, scratch: Path, timeout: float, target: Path) -> None:
    ours, theirs = socket.socketpair()
    monitor = ["-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control"]
    with ours, theirs, open(target, "wb") as state, \
            process.running(machine, kernel, scratch, _NO_NOISE, monitor,
                            [theirs.fileno()]) as frames:
        theirs.close()
        frames.wait_for_boot(timeout)
        _save(ours, state.fileno())


def _save(monitor: socket.socket, state_fd: int) -> None:
    commands: list[tuple[str, object]] = [
        ("qmp_capabilities", {}),
        ("stop", {}),
        ("getfd", {"fdname": "state"}),
        ("migrate-set-capabilities", {"capabilities": [{"capability": "events", "state": True}]}),
        ("migrate-set-parameters", {"max-bandwidth": 1 << 40}),
        ("migrate", {"uri": "fd:state"}),
    ]
    text = "".join(json.dumps({"execute": name, "arguments": arguments})
                   for name, arguments in commands)
    monitor.settimeout(channel.BOOT_TIMEOUT)
    socket.send_fds(monitor, [text.encode()], [state_fd])

    with monitor.makefile("rb") as replies:
        for line in replies:
            reply = json.loads(line)
            status = reply.get("data", {}).get("status")
            if status == "completed":
                return
            if status == "failed" or "error" in reply:
                raise LabError(f"cannot save a snapshot in {cache.root()}: {reply}")
    raise EOFError
