# SPDX-License-Identifier: GPL-2.0-only
"""A run that is cut short leaves no process behind, and no result that reads as complete."""

import re

import pytest
from suite_runs import Result, cases, each_result, lab_shell

# Waits until the run has had time for some verdicts, and has a worker.
START = """
mkdir out
(trap - INT; exec vpmu-check run --output out {arguments} >text) & parent=$!
sleep 0.3
worker() {{ for p in $(pidof vpmu-check); do grep -q kvm-vcpu: /proc/$p/maps && echo $p; done; }}
until kill -STOP $parent && w=$(worker | head -n 1) && [ -n "$w" ] && kill -STOP $w; do
    kill -CONT $parent; usleep 1000
done 2>/dev/null
kill -CONT $parent
"""
FINISH = """
echo status $?
sleep 1
echo left $(pidof vpmu-check) .
cat out/*.json
"""
TWELVE_CASES = "--repeat 20 count.branches count.cycles"


def cut_short(script: str) -> tuple[int, list[Result], str]:
    done = lab_shell("--cpu amd", script + FINISH)
    assert "left ." in done.stdout, done.stdout
    return int(done.stdout.split("status ")[1].split()[0]), each_result(done.stdout), done.stderr


@pytest.mark.parametrize("signal, arguments, status", [
    ("INT", "", 3), ("INT", "--bisect count filter", 130), ("TERM", "", 3),
])
def test_an_interrupted_run_keeps_its_verdicts(signal: str, arguments: str, status: int) -> None:
    seen, [result], _ = cut_short(START.format(arguments=arguments) +
                                  f"kill -{signal} $parent; wait $parent")
    assert seen == status and not result["complete"]
    assert 0 < len(cases(result, "pass")) < result["summary"]["planned"]
    assert not cases(result, "error", "timeout")


def test_a_killed_child_costs_one_case() -> None:
    status, [result], _ = cut_short(START.format(arguments=TWELVE_CASES)
                                    + "kill -KILL $w; wait $parent")
    [lost] = cases(result, "error").values()
    assert status == 3 and result["complete"] and "SIGKILL" in lost["reason"]
    assert len(cases(result, "pass")) == 11


def test_a_stuck_child_times_out() -> None:
    status, [result], _ = cut_short(
        START.format(arguments=f"--timeout 1 {TWELVE_CASES}") + "wait $parent")
    assert status == 1 and len(cases(result, "timeout")) == 1 and len(cases(result, "pass")) == 11


def test_a_killed_run_takes_its_children_and_saves_nothing() -> None:
    _, results, _ = cut_short(START.format(arguments="") + "kill -KILL $parent; wait $parent")
    assert not results


def test_a_closed_pipe_ends_the_run_and_marks_it() -> None:
    status, [result], errors = cut_short(
        "set -o pipefail; vpmu-check run --output out --format ktap | head -n 20 >/dev/null")
    assert status == 3 and not result["complete"] and "Broken pipe" in errors


def test_a_full_disk_leaves_no_file() -> None:
    status, results, errors = cut_short(
        "mkdir out; mount -t tmpfs -o size=8k none out; vpmu-check run --output out count >text\n"
        "s=$?; [ -z \"$(ls -A out)\" ] && (exit $s)")
    assert status == 3 and not results and "No space left" in errors


def test_time_spent_stopped_does_not_count() -> None:
    """The parent is continued first, and looks twice at a worker that has made no progress."""
    status, [result], _ = cut_short(START.format(arguments=f"--timeout 2 {TWELVE_CASES}") + """
        usleep 500000; kill -STOP $parent; sleep 40; kill -CONT $parent
        usleep 500000; kill -CONT $w; wait $parent""")
    assert status == 0 and len(cases(result, "pass")) == 12


def test_a_case_whose_cpu_goes_offline_is_an_error() -> None:
    status, [result], _ = cut_short("""
        mkdir out
        vpmu-check run --output out --cpus 1 --repeat 30 count.branches >text & parent=$!
        usleep 100000; echo 0 >/sys/devices/system/cpu/cpu1/online; wait $parent""")
    statuses = "".join(case["status"][0] for case in result["cases"])
    assert status == 3 and re.fullmatch("p*e+", statuses)
    # Which it is depends on whether the CPU goes during a test or between two.
    assert re.search("(did not stay|cannot run) on CPU 1",
                     result["cases"][statuses.index("e")]["reason"])


@pytest.mark.parametrize("processes", [1, 2, 3])
def test_a_limit_on_processes_is_named_and_is_no_verdict_on_kvm(processes: int) -> None:
    done = lab_shell("", f'su user -c "ulimit -u {processes}; exec vpmu-check doctor"')
    text = " ".join(done.stdout.split())
    assert done.returncode == 3 and f"'ulimit -u' is {processes}" in text and "broken" not in text
