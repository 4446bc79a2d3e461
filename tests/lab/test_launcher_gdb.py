# SPDX-License-Identifier: GPL-2.0-only
"""scripts/lab --gdb, with a real gdb."""

from __future__ import annotations

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from suite_runs import LAB, small_kernel

CASE = "count.branches.gp0"
HUNG = 900  # seconds


class Lab:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        said = ""
        for line in process.stderr:
            said += line
            if line.startswith("gdb "):
                self.attach = shlex.split(line)
                return
        pytest.fail(said)

    def gdb(self, *commands: str) -> str:
        done = subprocess.run([*self.attach, "-nx", "-batch", *(f"-ex={c}" for c in commands)],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=HUNG, check=False)
        return done.stdout

    def output(self) -> str:
        """Waits for the command, which must succeed."""
        stdout, stderr = self.process.communicate(timeout=HUNG)
        assert self.process.returncode == 0, stdout + stderr
        return stdout


@contextmanager
def waiting_lab(command: str, *arguments: str | Path) -> Iterator[Lab]:
    with subprocess.Popen([LAB, command, "--gdb", *arguments], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Lab(process)
        finally:
            process.terminate()


def visit(*functions: str) -> list[str]:
    return [command for name in functions for command in (f"tbreak {name}", "continue")]


def stops(output: str) -> list[str]:
    return re.findall(r"hit Temporary breakpoint \d+, (?:0x\w+ in )?(\w+)", output)


def callers(output: str) -> list[str]:
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+)", output, re.MULTILINE)


@pytest.mark.parametrize("cpu", ["intel", "amd"])
def test_breaks_in_debians_kernel_and_modules(cpu: str) -> None:
    path = ["kvm_pmu_set_msr", f"{cpu}_pmu_set_msr", "perf_event_create_kernel_counter"]
    with waiting_lab("run", "--cpu", cpu, "--", CASE) as lab:
        seen = lab.gdb(*visit(*path), "x/bu &enable_pmu", "detach")
        assert stops(seen) == path, seen
        assert "<enable_pmu>:\t1\n" in seen
        assert "warning" not in seen
        assert "1 passed" in lab.output()


@pytest.mark.parametrize("kernel", ["6.12", "6.1", pytest.param("newest", marks=pytest.mark.slow)])
def test_a_backtrace_on_debians_kernel_reaches_the_system_call(kernel: str) -> None:
    path = ["kvm_pmu_set_msr", "vmx_set_msr", "vmx_handle_exit", "kvm_arch_vcpu_ioctl_run",
            "kvm_vcpu_ioctl", "__x64_sys_ioctl", "do_syscall_64", "entry_SYSCALL_64_after_hwframe"]
    with waiting_lab("run", "--kernel", kernel, "--", CASE) as lab:
        seen = lab.gdb(*visit("kvm_emulate_wrmsr", "kvm_pmu_set_msr"), "backtrace", "detach")
        assert [name for name in callers(seen) if name in (*path, "??")] == path, seen
        assert "1 passed" in lab.output()


def test_the_small_kernel_has_lines_and_variables_in_kvm() -> None:
    with waiting_lab("run", "--kernel", small_kernel(), "--", CASE) as lab:
        seen = lab.gdb("tbreak pmc_reprogram_counter", "continue", "print/x pmc->eventsel & 0xffff",
                       "backtrace", "detach")
        assert "$1 = 0xc4\n" in seen
        assert re.search(r"in kvm_vcpu_ioctl \(.*\) at kvm_main.c:\d+", seen), seen
        assert "1 passed" in lab.output()


def test_breaks_in_a_tree_with_modules_from_elsewhere(tmp_path: Path) -> None:
    tree = small_kernel()
    modules = tmp_path / "it's \"a\" | b\\c"
    modules.mkdir()
    shutil.copy(tree / "arch/x86/kvm/kvm.ko", modules)
    path = ["kvm_pmu_set_msr", "intel_pmu_set_msr", "perf_event_create_kernel_counter"]
    with waiting_lab("run", "--kernel", tree, "--modules", modules, "--", CASE) as lab:
        # Unlike this kernel's /proc/kallsyms, its vmlinux names variables too.
        seen = lab.gdb(*visit(*path), "x/s &linux_banner", "detach")
        assert stops(seen) == path, seen
        assert '"Linux version ' in seen
        assert "1 passed" in lab.output()


def test_stopping_at_every_exit_changes_no_count() -> None:
    with waiting_lab("run", "--", "emulate.instruction.rdmsr", CASE) as lab:
        seen = lab.gdb("break vmx_handle_exit", "ignore 1 1000000", "continue", "info breakpoints")
        assert int(re.search(r"already hit (\d+) times", seen)[1]) > 20
        assert "2 passed" in lab.output()


def test_the_command_waits_and_gdb_can_attach_again() -> None:
    with waiting_lab("exec", "--", "exec sync") as lab:
        first, second = (lab.gdb("monitor info registers -a", "disconnect") for _ in range(2))
        assert "RIP=" in first and first == second
        assert stops(lab.gdb(*visit("ksys_sync"), "detach")) == ["ksys_sync"]
        assert lab.output() == ""


def test_no_time_limit_applies() -> None:
    subprocess.run([LAB, "exec", "--", "true"], stdin=subprocess.DEVNULL, check=True)  # the boot
    with waiting_lab("exec", "--timeout", "0.001", "--", "echo ran") as lab:
        lab.gdb("detach")
        assert lab.output() == "ran\n"


def test_only_the_owner_can_connect_and_nothing_is_left() -> None:
    with waiting_lab("exec", "--", "true") as lab:
        folder = Path(lab.attach[-1]).parent
        assert (folder / "gdb.socket").is_socket()
        assert folder.stat().st_mode & 0o077 == 0
    assert not folder.exists()


def test_a_folder_too_long_for_a_socket_is_refused(tmp_path: Path,
                                                   monkeypatch: pytest.MonkeyPatch) -> None:
    folder = tmp_path / ("x" * 100)
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    done = subprocess.run([LAB, "exec", "--gdb", "--", "true"], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=HUNG, check=False)
    assert done.returncode == 2
    assert "choose a shorter TMPDIR" in done.stderr
