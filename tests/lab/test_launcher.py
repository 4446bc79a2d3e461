# SPDX-License-Identifier: GPL-2.0-only
"""scripts/lab as its users see it, with a script standing in for the suite."""

from __future__ import annotations

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from suite_runs import LAB

USAGE, LAB_FAILED = 2, 5
WARN = "echo '<4>WARNING: CPU: 0 PID: 1 at x.c:1' >/dev/kmsg"


def lab(*arguments: str | Path, cwd: Path | None = None,
        stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([LAB, *arguments], input=stdin, capture_output=True, cwd=cwd, check=False)


def stand_in(directory: Path, script: str) -> Path:
    binary = directory / "stand-in"
    binary.write_text(f"#!/bin/sh\n{script}\n")
    binary.chmod(0o755)
    return binary


@pytest.fixture(scope="module", autouse=True)
def built() -> None:
    """So that no test sees the notices of a first build."""
    subprocess.run([LAB, "build"], stdout=subprocess.DEVNULL, check=True)


def test_streams_are_exact_and_apart() -> None:
    data = random.Random(1).randbytes(1 << 20)
    done = lab("exec", "--", r"cat; printf 'a\r\n\0b' >&2; exit 42", stdin=data)
    assert (done.returncode, done.stderr) == (42, b"a\r\n\0b")
    assert done.stdout == data


def test_a_command_ends_though_its_children_live_on() -> None:
    done = lab("exec", "--timeout", "120", "--", "sleep 1d & echo last words; kill -9 $$")
    assert (done.returncode, done.stdout) == (128 + signal.SIGKILL, b"last words\n")


def test_run_keeps_arguments_as_text(tmp_path: Path) -> None:
    arguments = ["count.*", "a b", "it's \"$(id)\"; `x`\n", "", "--", "\udcff", "é"]
    binary = stand_in(tmp_path, r'printf "%s\0" "$(hostname)" "$@"; exit 3')
    done = lab("run", "--cpu", "amd", "--binary", binary, "--", *arguments)
    assert done.returncode == 3
    assert done.stdout.split(b"\0")[:-1] == [os.fsencode(word)
                                             for word in ["lab-amd", "run", "--intrusive",
                                                          *arguments]]


def test_run_carries_known_in_and_output_back(tmp_path: Path) -> None:
    (tmp_path / "out dir").mkdir()
    (tmp_path / "out dir/known").write_text("issues\n")
    (tmp_path / "out dir/older").write_text("kept\n")
    binary = stand_in(tmp_path, 'cp "$4" "$6/copy"; mkdir "$6/a"; echo "$6" >"$6/a/b"; exit 1')
    done = lab("run", "--binary", binary, "--", "--known=out dir/known", "--output", "out dir",
               cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, b"")
    assert {str(path.relative_to(tmp_path / "out dir")): path.read_text()
            for path in (tmp_path / "out dir").rglob("*") if path.is_file()} == \
        {"known": "issues\n", "older": "kept\n", "copy": "issues\n", "a/b": "out dir\n"}


def test_run_reads_known_from_a_path_that_the_lab_has_too(tmp_path: Path) -> None:
    binary = stand_in(tmp_path, 'cat "$4"')
    assert lab("run", "--binary", binary, "--", "--known", "/dev/stdin", stdin=b"x").stdout == b"x"


def test_exec_moves_files_and_folders(tmp_path: Path) -> None:
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/a").write_text("A")
    (tmp_path / "b:c").write_text("B")
    done = lab("exec", "--file", "in:/data", "--file", "b:c", "--fetch", "both:one",
               "--fetch", "/data:back", "--fetch", "absent:none", "--hostname", "h'1", "--",
               "cat /data/deep/a b:c >both; hostname; su nobody -c 'id -u; test -r /dev/kvm'",
               cwd=tmp_path)
    assert done.stdout == b"h'1\n65534\n"
    assert (tmp_path / "one").read_text() == "AB"
    assert (tmp_path / "back/deep/a").read_text() == "A"
    assert done.returncode == LAB_FAILED and b"nothing to fetch at /tmp/absent" in done.stderr


def test_parameters_reach_both_modules() -> None:
    done = lab("exec", "--param", "enable_pmu=0", "--param", "kvm-intel.ept=0",
               "--param", "kvm_amd.npt=0", "--", "cd /sys/module; cat kvm_intel/parameters/ept "
               "kvm/parameters/enable_pmu kvm/parameters/force_emulation_prefix")
    assert done.stdout == b"N\nN\n1\n"


def test_a_bare_parameter_goes_to_the_module_that_has_it() -> None:
    done = lab("exec", "--param", "enable_pmu=0", "--param", "ept=0", "--param", "npt=0",
               "--", "cd /sys/module; cat kvm_intel/parameters/ept kvm/parameters/enable_pmu")
    assert done.stdout == b"N\nN\n"


def test_the_mediated_vpmu_needs_no_modules_name() -> None:
    done = lab("exec", "--kernel", "newest", "--param", "enable_mediated_pmu=1",
               "--", "cat /sys/module/kvm_intel/parameters/enable_mediated_pmu")
    assert done.stdout == b"Y\n"


def test_appended_arguments_reach_the_kernel_and_kvm() -> None:
    done = lab("exec", "--append", "panic_on_warn=1\n kvm-intel.ept=0", "--append", 'note="$(a b)"',
               "--", "cat /proc/sys/kernel/panic_on_warn /sys/module/kvm_intel/parameters/ept; "
               "grep -o 'note=\".*\"' /proc/cmdline")
    assert done.stdout == b'1\nN\nnote="$(a b)"\n'


@pytest.mark.slow
def test_unknown_parameter_is_refused() -> None:
    done = lab("exec", "--param", "enable_pmv=0", "--", "echo ran")
    assert (done.returncode, done.stdout) == (USAGE, b"")
    assert b"kvm has no parameter enable_pmv" in done.stderr


@pytest.mark.slow
def test_no_kvm() -> None:
    assert lab("exec", "--no-kvm", "--", "test", "-e", "/dev/kvm").returncode == 1


@pytest.mark.slow
def test_module_that_does_not_load_fails_the_boot(tmp_path: Path) -> None:
    (tmp_path / "kvm.ko").write_text("not a module")
    done = lab("exec", "--modules", tmp_path, "--", "true")
    assert done.returncode == LAB_FAILED and b"insmod: can't insert" in done.stderr


@pytest.mark.parametrize("commands, shown", [
    ("echo c >/proc/sysrq-trigger", b"Kernel panic - not syncing: sysrq triggered crash"),
    (WARN, b"WARNING: CPU: 0 PID: 1 at x.c:1"),
    ("echo '<3>BUG: scheduling while atomic' >/dev/kmsg", b"BUG: scheduling while atomic"),
    ("echo '<4>WARNING: x.c:1 at f+0x1/0x2, CPU#0: sh/1' >/dev/kmsg", b"ed: WARNING: x.c:1 at f"),
    ("echo '<4>general protection fault: 0000 [#1] SMP' >/dev/kmsg", b"ed: general protection"),
    ("dmesg -n 1; echo 512 >/proc/sys/kernel/tainted", b"a warning or an oops has tainted"),
    ("poweroff -f", b"the machine stopped early"),
])
def test_a_sick_kernel_is_a_failure_that_shows_the_console(commands: str, shown: bytes) -> None:
    done = lab("exec", "--", commands)
    assert done.returncode == LAB_FAILED
    assert shown in done.stderr and b"the lab's console" in done.stderr


@pytest.mark.parametrize("theirs, ours", [(0, LAB_FAILED), (1, 1), (4, LAB_FAILED)])
def test_a_warning_loses_no_result(theirs: int, ours: int, tmp_path: Path) -> None:
    binary = stand_in(tmp_path, f'{WARN}; echo said; echo saved >"$4/result"; exit {theirs}')
    done = lab("run", "--binary", binary, "--", "--output", tmp_path)
    assert (done.returncode, done.stdout) == (ours, b"said\n")
    assert (tmp_path / "result").read_text() == "saved\n"
    assert done.stderr.startswith(b"lab: the kernel complained: WARNING: CPU: 0 PID: 1 at x.c:1")


def test_run_is_intrusive(tmp_path: Path) -> None:
    binary = stand_in(tmp_path, 'echo "$@"')
    assert lab("run", "--binary", binary, "--", "count").stdout == b"run --intrusive count\n"


@pytest.mark.parametrize("options, bits", [
    ("--cpu intel", 57), ("--cpu amd", 57), ("--cpu amd-v1", 48), ("--feature la57=off", 48),
])
def test_linear_addresses_are_as_wide_as_on_the_real_cpu(options: str, bits: int) -> None:
    assert f"{bits} bits virtual" in lab("exec", *options.split(), "--",
                                         "cat /proc/cpuinfo").stdout.decode()


def test_perfs_governor_is_on_unless_a_sysctl_says_otherwise() -> None:
    name = "kernel.perf_cpu_time_max_percent"
    assert lab("exec", "--", f"sysctl -n {name}").stdout == b"25\n"
    assert lab("exec", "--sysctl", f"{name}=0", "--", f"sysctl -n {name}").stdout == b"0\n"


def test_jobs_from_one_snapshot_get_other_random_numbers() -> None:
    first, second = (lab("exec", "--seed", seed, "--", "od -N16 /dev/urandom").stdout
                     for seed in "12")
    assert first and first != second


def test_the_count_of_instructions_follows_work_and_not_idle_time() -> None:
    loop = "awk 'BEGIN {{ for (i = 0; i < {}; i++); }}'"
    commands = ["true", "sleep 1", loop.format(10000), loop.format(20000), loop.format(30000)]
    done = lab("exec", "--", "".join(f"{command}; lab-agent instructions\n"
                                     for command in commands))
    counts = [int(line) for line in done.stdout.split()]
    idle, once, twice, thrice = (late - early for early, late in zip(counts, counts[1:]))
    assert 0 < idle < 25_000_000  # a tenth of what a CPU could execute in that second
    assert twice - once > 10000 and thrice - twice == pytest.approx(twice - once, rel=0.1)


@pytest.mark.slow
def test_the_hosts_clock_gives_no_count_of_instructions() -> None:
    done = lab("exec", "--clock", "host", "--", "lab-agent instructions")
    assert (done.returncode, done.stdout) == (1, b"") and b"--clock instructions" in done.stderr


def test_a_hung_command_is_a_failure() -> None:
    done = lab("exec", "--timeout", "2", "--", "while :; do sleep 1; done")
    assert done.returncode == LAB_FAILED and b"the command did not end within 2 s" in done.stderr


def test_a_hung_boot_is_a_failure() -> None:
    done = lab("exec", "--timeout", "0.2", "--append", "never_booted", "--", "true")
    assert done.returncode == LAB_FAILED and b"the boot did not end within 0.2 s" in done.stderr


def is_running(pid: str) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_output_streams_and_a_signal_leaves_no_emulator(number: int, tmp_path: Path) -> None:
    with subprocess.Popen([LAB, "exec", "--timeout", "120", "--", "echo up; cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env={**os.environ, "TMPDIR": str(tmp_path)},
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        assert child.stdout.readline() == b"up\n"
        [emulator] = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()
        child.send_signal(number)
        assert child.wait() == (-number if number == signal.SIGKILL else 128 + number)

    deadline = time.monotonic() + 30
    while is_running(emulator) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(emulator)
    assert bool(list(tmp_path.iterdir())) == (number == signal.SIGKILL)


def test_the_next_run_clears_what_a_kill_left_and_nothing_that_is_in_use(tmp_path: Path) -> None:
    def start() -> subprocess.Popen[bytes]:
        child = subprocess.Popen([LAB, "exec", "--", "echo up; cat"], stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)})
        assert child.stdout.readline() == b"up\n"
        return child

    with start() as living:
        [in_use] = tmp_path.iterdir()
        with start() as killed:
            killed.kill()
        [left] = set(tmp_path.iterdir()) - {in_use}
        with start():
            assert in_use.exists() and not left.exists()
    assert living.returncode == 0 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending, status", [("signal", 128 + signal.SIGTERM),
                                            ("closed pipe", 128 + signal.SIGPIPE)])
def test_a_run_that_is_ended_brings_back_its_incomplete_result(tmp_path: Path, ending: str,
                                                               status: int) -> None:
    with subprocess.Popen([LAB, "run", "--", "-v", "--duration", "100000", "--out", tmp_path,
                           "count.branches.gp0"], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as child:
        while not child.stderr.readline().startswith(b"Round 2,"):
            assert child.poll() is None
        if ending == "signal":
            child.terminate()
            child.stderr.read()
        child.stderr.close()
        assert child.wait() == status
    [result] = [json.loads(path.read_text()) for path in tmp_path.iterdir()]
    assert not result["complete"] and result["cases"][0]["status"] == "pass"


@pytest.mark.parametrize("options, script, status", [
    ("", "exit 0", 0),
    ("", "exit 1", 1),
    ("", "kill -SEGV $$", 125),
    ("", "echo c >/proc/sysrq-trigger", 1),
    ("", WARN, 1),
    ("--keep-status", "echo c >/proc/sysrq-trigger", LAB_FAILED),
    ("", "poweroff -f", 125),
    ("--timeout 0.2 --append never_booted", "exit 1", 125),
    ("--kernel /nonexistent", "exit 1", 128),
    ("--no-such-option", "exit 1", 128),
])
def test_a_bisection_gets_the_statuses_of_git(tmp_path: Path, options: str, script: str,
                                              status: int) -> None:
    done = lab("run", "--binary", stand_in(tmp_path, script), *options.split(), "--", "--bisect")
    assert done.returncode == status, done.stderr


def test_a_closed_pipe_or_a_full_disk_ends_the_run() -> None:
    done = subprocess.run(["bash", "-c", '"$0" exec -- yes | head -1; echo ${PIPESTATUS[0]}; '
                           '"$0" exec -- yes >/dev/full; echo $?', LAB],
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.stdout == b"y\n141\n5\n"
    assert done.stderr == b"lab: [Errno 28] No space left on device\n"


@pytest.mark.parametrize("arguments, cause", [
    ("exec --cpu pentium -- true", "unknown CPU 'pentium'; choose from intel,"),
    ("exec --kernel 5.4 -- true", "there is no 5.4/arch/x86/boot/bzImage"),
    ("exec --modules /absent -- true", "/absent holds no KVM module"),
    ("exec --param enable_pmu -- true", "a parameter looks like"),
    ("exec --param a=$(id) -- true", "a parameter looks like"),
    ("exec --param ext4.a=1 -- true", "unknown module 'ext4'"),
    ("exec --condition rain -- true", "unknown condition 'rain'"),
    ("exec --condition pinned-event=x -- true", "takes a number of counters"),
    ("exec --cpu amd --condition pinned-event=7 -- true", "cannot pin 7 counters: amd has 6"),
    ("exec --fault smoke -- true", "unknown fault 'smoke'"),
    ("exec --break-counter 2:gp0 -- true", "no counter 2:gp0"),
    ("exec --cpu amd --break-counter 0:fixed0 -- true", "no counter 0:fixed0"),
    ("exec --break-counter gp0 -- true", "looks like 1:gp3"),
    pytest.param(f"exec --append {'x' * 2000} -- true", "Linux takes 2047", id="long --append"),
    ("exec --feature la57 -- true", "unknown feature 'la57'; choose from la57=on,"),
    ("exec --sysctl a -- true", "a sysctl looks like"),
    ("exec --sysctl kernel.absent=1 -- true", "does not take the sysctl kernel.absent=1"),
    ("exec --omit console -- true", "unknown kernel argument 'console'"),
    ("exec --seed -1 -- true", "the seed must be"),
    ("exec --timeout nan -- true", "is not a time"),
    ("exec --file /absent -- true", "cannot read /absent: No such file"),
    ("exec --file /dev/zero -- true", "exceed 256 MiB"),
    ("exec --fetch a -- true", "takes LABPATH:HOSTPATH"),
    ("exec", "exec needs commands"),
    ("run --binary /absent", "there is no /absent"),
    ("run --binary /bin/true -- --known /absent", "cannot read /absent"),
    ("run --binary /bin/true -- --output /dev/null/x", "cannot create /dev/null/x"),
])
def test_bad_requests_name_their_cause(arguments: str, cause: str) -> None:
    done = lab(*arguments.split())
    assert (done.returncode, done.stdout) == (USAGE, b"")
    assert cause in done.stderr.decode()


def test_qemu_src_must_be_qemu_7_2(tmp_path: Path) -> None:
    (tmp_path / "qemu").mkdir()
    (tmp_path / "qemu/VERSION").write_text("9.0.0\n")
    done = subprocess.run([LAB, "build"], capture_output=True, text=True, check=False,
                          env={**os.environ, "QEMU_SRC": str(tmp_path / "qemu"),
                               "VPMU_CHECK_CACHE": str(tmp_path / "cache")})
    assert done.returncode == USAGE and "is not the source of QEMU 7.2" in done.stderr
