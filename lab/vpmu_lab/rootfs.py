# SPDX-License-Identifier: GPL-2.0-only
"""Decides what the lab's root file system holds, and what its init does."""

import shlex
import shutil
import time
from pathlib import Path

from . import cache
from .cpio import Cpio
from .errors import LabError
from .kernels import Kernel
from .spec import Job, Machine

# The lab's own files are in these, so a job's files should stay out of them.
SYSTEM_DIRECTORIES = ("/bin", "/dev", "/etc", "/init", "/lab", "/proc", "/sys")

_GUEST = cache.LAB / "guest"
_TOOLS = ("agent", "disturb")
_CFLAGS = ["-static", "-s", "-O2", "-Wall", "-Wextra", "-D_GNU_SOURCE"]
_PASSWD = "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n" \
          "nobody:x:65534:65534::/tmp:/bin/sh\n"
_GROUP = "root:x:0:\nkvm:x:100:user\nuser:x:1000:\nnogroup:x:65534:\n"


def build_tools() -> Path:
    sources = [_GUEST / f"{tool}.c" for tool in _TOOLS]

    def fill(directory: Path) -> None:
        for source in sources:
            cache.run(["gcc", *_CFLAGS, source, "-o", directory / f"lab-{source.stem}"])

    key = cache.key(*_CFLAGS, *sources, cache.LAB / "emulator/hostcall_abi.h")
    return cache.entry(f"lab-tools-{key}", fill)


def write_system(path: Path, machine: Machine, kernel: Kernel) -> None:
    """The initramfs: all that goes into a snapshot, and nothing of any job."""
    with open(path, "wb") as output:
        root = Cpio(output)
        for directory in ("/dev", "/proc", "/sys", "/root"):
            root.add_directory(directory)
        root.add_directory("/tmp", 0o1777)
        root.add_copy("/init", _GUEST / "init")
        root.add_copy("/bin/busybox", _busybox())
        root.add_copy("/lab/bin", build_tools())
        root.add_text("/etc/passwd", _PASSWD)
        root.add_text("/etc/group", _GROUP)
        setup = _add_kvm(root, machine, kernel) if _boots_with_kvm(machine, kernel) else []
        root.add_text("/lab/setup", "\n".join(setup) + "\n")
        root.finish()


def write_job(path: Path, machine: Machine, kernel: Kernel, job: Job) -> None:
    """What init unpacks over the system once that is up."""
    with open(path, "wb") as output:
        root = Cpio(output)
        for directory in ("/tmp", job.directory, *job.directories):
            root.add_directory(directory, 0o1777)
        setup = [] if _boots_with_kvm(machine, kernel) else _add_kvm(root, machine, kernel)
        root.add_text("/lab/session", "\n".join([*setup, *_session(machine, job)]) + "\n")
        for lab_path, host_path in job.files.items():
            root.add_copy(lab_path, host_path)
        root.finish()


def _busybox() -> Path:
    found = shutil.which("busybox") or shutil.which("busybox", path="/usr/sbin")
    if not found:
        raise LabError("no busybox; 'scripts/deps lab' installs it")
    return Path(found)


def _boots_with_kvm(machine: Machine, kernel: Kernel) -> bool:
    """Debian's modules take a second to load, so the usual machine has them in its snapshot.

    Any other gets them with its job: all mutants and all parameters then share one snapshot.
    """
    return kernel.stock and machine.load_kvm and not machine.params


def _add_kvm(root: Cpio, machine: Machine, kernel: Kernel) -> list[str]:
    """Adds the modules, and gives the commands that load them."""
    lines = []
    for module in "irqbypass", "kvm", machine.model.kvm_module:
        if module not in kernel.modules:
            continue
        root.add_copy(f"/lab/modules/{module}.ko", kernel.modules[module])
        values = machine.module_parameters().get(module, {})
        lines.append(shlex.join(["insmod", f"/lab/modules/{module}.ko",
                                 *(f"{name}={value}" for name, value in values.items())]))
    return [*lines, "chown root:kvm /dev/kvm", "chmod 660 /dev/kvm"] if machine.load_kvm else []


def _check_parameters(machine: Machine) -> list[str]:
    return [f"require_parameter {module} {name}"
            for module, values in machine.module_parameters().items() for name in values]


def _start_conditions(machine: Machine) -> list[str]:
    lines = []
    if "nmi-watchdog" in machine.conditions:
        lines.append("start_nmi_watchdog")
    if "counts-smm" in machine.conditions:
        lines.append("count_smm")
    if machine.pinned_counters():
        lines.append(f"lab-disturb pin {machine.pinned_counters()}")
    if "busy" in machine.conditions:
        lines.append("lab-disturb busy")
    return lines


def _session(machine: Machine, job: Job) -> list[str]:
    command = list(job.command)
    if "unprivileged" in machine.conditions:
        command = ["su", "user", "-c", f"exec {shlex.join(command)}"]
    command = ["sh", "-c", 'echo $$ >/lab/pid; exec "$@"', "sh", *command]
    hostname = machine.hostname or ("lab-like" if machine.like else f"lab-{machine.cpu}")
    return [
        "lab-agent ready",
        f"printf %s {shlex.quote(hostname)} >/proc/sys/kernel/hostname",
        *([shlex.join(["lab-agent", "release", machine.release])] if machine.release else []),
        f"date -s @{int(time.time())} >/dev/null",
        *(_check_parameters(machine) if machine.load_kvm else []),
        *(shlex.join(["set_sysctl", setting]) for setting in machine.sysctls),
        *_start_conditions(machine),
        shlex.join(["cd", job.directory]),
        *(["wait_for_debugger"] if machine.gdb else []),
        # Unlike polling for it, this costs the command no interrupt. It leads a process group.
        '(read -r signal && kill "-$signal" "-$(cat /lab/pid)") </dev/console &',
        "status=0",
        shlex.join(["lab-agent", "run", *command]) + " || status=$?",
        *(shlex.join(["send_back", str(index), lab_path])
          for index, (lab_path, _) in enumerate(job.fetches)),
        "show_taint",
        "lab-agent finish $status",
    ]
