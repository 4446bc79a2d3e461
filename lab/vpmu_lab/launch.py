# SPDX-License-Identifier: GPL-2.0-only
"""Runs one job in the lab."""

import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from . import channel, fetch, kernels, process, qemu, rootfs, snapshot
from .debugger import Debugger
from .errors import UsageError
from .spec import Job, Machine


def boot(machine: Machine, job: Job, stdout: BinaryIO, stderr: BinaryIO,
         stdin: int | None = None) -> int:
    """Streams the job's output and returns its exit status. stdin is a file descriptor."""
    kernel = kernels.find(machine.kernel, machine.modules)
    if not machine.load_kvm and machine.model.kvm_module not in kernel.modules:
        raise UsageError("cannot leave KVM unloaded: it is not a module in this kernel")

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vpmu-lab-")))
        rootfs.write_system(scratch / qemu.INITRAMFS, machine, kernel)
        rootfs.write_job(scratch / qemu.JOB, machine, job)
        job_file = stack.enter_context(open(scratch / qemu.JOB, "rb"))
        input_file = stack.enter_context(open(os.devnull if stdin is None else os.dup(stdin), "rb"))
        inputs = {"job_fd": job_file.fileno(), "input_fd": input_file.fileno()}

        fds, resume = list(inputs.values()), []
        if kernel.stock:
            state = stack.enter_context(
                snapshot.open_state(machine, kernel.image, scratch, job.timeout))
            fds.append(state.fileno())
            resume = ["-incoming", f"fd:{state.fileno()}"]
        debugger = Debugger(kernel, scratch) if machine.gdb else None
        stub = debugger.qemu_arguments if debugger else []
        frames = stack.enter_context(
            process.running(machine, kernel.image, scratch, inputs, resume + stub, fds))
        if not resume:
            channel.wait_for_boot(frames, job.timeout)
        status, archives = _relay(frames, job, stdout, stderr, debugger)

    fetch.unpack(job, archives)
    return status


def _relay(frames: int, job: Job, stdout: BinaryIO, stderr: BinaryIO,
           debugger: Debugger | None) -> tuple[int, list[bytearray]]:
    deadline = None if debugger else time.monotonic() + job.timeout
    archives = [bytearray() for _ in job.fetches]
    while True:
        try:
            kind, data = channel.read_frame(frames, deadline)
        except TimeoutError:
            raise TimeoutError(f"the command did not end within {job.timeout:g} s") from None
        if kind == channel.FINISHED:
            return int(data), archives
        if kind in (channel.STDOUT, channel.STDERR):
            stream = stdout if kind == channel.STDOUT else stderr
            stream.write(data)
            stream.flush()
        elif debugger and kind == channel.SYMBOLS:
            debugger.symbols += data
        elif debugger and kind == channel.WAITING:
            stderr.write(os.fsencode("lab: waiting for gdb. In another terminal, run this, set "
                                     f"breakpoints and continue:\n{debugger.hand_over()}\n"))
            stderr.flush()
        else:
            archives[kind - channel.FIRST_ARCHIVE] += data
