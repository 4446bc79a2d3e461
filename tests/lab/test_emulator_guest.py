# SPDX-License-Identifier: GPL-2.0-only
"""What a KVM guest sees of the emulated CPU."""

import functools
import statistics
import subprocess

import pytest

from emulator_probes import pairs, probe
from suite_runs import LAB

VENDORS = pytest.mark.parametrize("cpu", ["intel", "amd"])
TRIES = 40
EXTRA_ROUNDS = 20
MAX_SKID = 30


def guest(options: str, scenario: str) -> list[int]:
    return probe(options, f"guest-probe {scenario}")[0]


@functools.cache
def corner_cases(cpu: str) -> dict[str, list[int]]:
    names = ["first-fetch", "long-rep", "overflow-in-handler", "overflow-on-sti",
             "int-on-new-stack"]
    return dict(zip(names, probe(f"--cpu {cpu}", *(f"guest-probe {name}" for name in names))))


def pmi_positions(options: str, *earlier_commands: str) -> list[int]:
    tries = pairs(probe(options, *earlier_commands, "guest-probe pmi-position")[-1])
    assert [pmis for pmis, _ in tries] == [1] * TRIES
    return [position for _, position in tries]


def differences(these: list[int], those: list[int]) -> int:
    assert len(these) == len(those)
    return sum(this != that for this, that in zip(these, those))


@VENDORS
def test_first_fetch_from_a_page_loses_no_count(cpu: str) -> None:
    cold, warm = corner_cases(cpu)["first-fetch"]
    assert cold == warm > 3 * 4096


@VENDORS
def test_rep_counts_once_across_host_interrupts(cpu: str) -> None:
    short, long = corner_cases(cpu)["long-rep"]
    assert short == long > 0


@VENDORS
def test_overflow_in_a_handler_does_not_repeat_the_interrupt(cpu: str) -> None:
    assert corner_cases(cpu)["overflow-in-handler"] == [1] * TRIES


@VENDORS
def test_sti_shadow_survives_an_overflow_on_the_sti(cpu: str) -> None:
    interrupts, in_the_shadow = corner_cases(cpu)["overflow-on-sti"]
    assert (interrupts, in_the_shadow) == (TRIES, 0)


@VENDORS
def test_software_interrupt_that_exits_is_delivered_once(cpu: str) -> None:
    assert corner_cases(cpu)["int-on-new-stack"] == [1]


@pytest.mark.parametrize("options", [
    "--cpu intel", "--cpu amd", "--cpu amd-v1",
    pytest.param("--cpu intel --clock host", marks=pytest.mark.slow),
    pytest.param("--cpu amd --clock host", marks=pytest.mark.slow),
])
def test_each_overflow_gives_one_pmi_without_skid(options: str) -> None:
    """The default clock is QEMU's -icount, which forbids interrupts in the middle of a block."""
    positions = pmi_positions(options)
    # The overflow is 100 instructions after the WRMSR, a few of which precede the NOPs.
    assert 90 <= statistics.mode(positions) == max(positions) <= 100


def test_emulator_refuses_parallel_cpus() -> None:
    binary = subprocess.check_output([LAB, "build"], text=True).strip()
    done = subprocess.run([binary, "-nodefaults", "-display", "none", "-S", "-smp", "2",
                           "-L", "/usr/share/seabios", "-L", "/usr/share/qemu",
                           "-accel", "tcg,thread=multi", "-device", "lab"],
                          capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode and "thread=single" in done.stderr


@VENDORS
def test_both_cpus_run_guests_beside_a_busy_one(cpu: str) -> None:
    hog = "{ taskset 1 sh -c 'while :; do :; done' >/dev/null & }"
    first, second, nodes = probe(
        f"--cpu {cpu}", f"{hog} && taskset 1 guest-probe overflow-on-sti",
        "taskset 2 guest-probe overflow-on-sti", "echo $(cat /sys/bus/node/devices/*/cpulist)")
    assert first == second == [TRIES, 0]
    assert nodes == [0, 1]


@pytest.mark.parametrize("cpu, vmruns", [("intel", 0), ("amd", 1), ("amd-v1", 1)])
def test_only_amd_counts_an_entry_as_a_branch(cpu: str, vmruns: int) -> None:
    exits, no_exits = probe(f"--cpu {cpu}", "guest-probe exits", "guest-probe no-exits")
    # The usual result: on AMD, a host interrupt adds an entry now and then.
    assert statistics.mode(pairs(exits)) == (EXTRA_ROUNDS * (4 + vmruns),
                                             EXTRA_ROUNDS * (1 + vmruns))
    assert statistics.mode(pairs(no_exits)) == (EXTRA_ROUNDS * 2, EXTRA_ROUNDS)


def test_vmrun_counts_in_the_ring_that_it_enters() -> None:
    user, kernel = guest("--cpu amd", "ring-3")
    assert kernel == 0
    assert 200 <= user < 230  # 100 loop branches, 100 exits, and a few for first touches


def test_atom_overcounts_around_exits_only() -> None:
    exits, no_exits = probe("--cpu atom", "guest-probe exits", "guest-probe no-exits")
    excess = [branches - EXTRA_ROUNDS for _, branches in pairs(exits)]
    assert len(set(excess)) > 3 and 0 < min(excess) and max(excess) <= 2 * EXTRA_ROUNDS
    assert statistics.mean(excess) == pytest.approx(EXTRA_ROUNDS, abs=3)
    assert statistics.mean(i - 4 * EXTRA_ROUNDS for i, _ in pairs(exits)) == \
        pytest.approx(EXTRA_ROUNDS, abs=3)
    assert statistics.mean(b for _, b in pairs(no_exits)) == pytest.approx(EXTRA_ROUNDS, abs=1)


@VENDORS
def test_noisy_pmi_skids_as_the_seed_says(cpu: str) -> None:
    exact = max(pmi_positions(f"--cpu {cpu}"))
    first = pmi_positions(f"--cpu {cpu}-noisy --seed 7")
    after_other_noise = pmi_positions(f"--cpu {cpu}-noisy --seed 7", "perf-probe loop c0")
    other_seed = pmi_positions(f"--cpu {cpu}-noisy --seed 8")
    # No seed times the host's tick. In one run of some hundreds it hits a try, and moves that PMI.
    assert differences(first, after_other_noise) <= 2
    assert differences(first, other_seed) > TRIES // 2
    assert exact - 1 <= min(first) and exact + MAX_SKID // 2 < max(first) <= exact + MAX_SKID


def test_kvm_advertises_tsx_only_where_it_exists() -> None:
    hle_and_rtm = 1 << 4 | 1 << 11
    assert guest("--cpu intel-tsx", "features")[0] & hle_and_rtm == hle_and_rtm
    assert guest("--cpu intel", "features")[0] & hle_and_rtm == 0


@pytest.mark.parametrize("cpu, eax", [
    ("intel", 0x08300802), ("cascadelake", 0x07300402), ("intel-future", 0x0D300802),
    ("amd", 1), ("amd-v1", 0),
])
def test_kvm_enumerates_what_it_can_of_the_pmu(cpu: str, eax: int) -> None:
    assert guest(f"--cpu {cpu}", "features")[1] == eax


@VENDORS
def test_dead_counters_count_only_in_the_host(cpu: str) -> None:
    in_guest, (_, in_host) = probe(f"--cpu {cpu} --fault dead-counters", "guest-probe no-exits",
                                   "perf-probe loop c0")
    assert set(in_guest) == {0}
    assert in_host > 2000


@VENDORS
def test_no_pmi_counts_but_never_interrupts(cpu: str) -> None:
    tries, counts = probe(f"--cpu {cpu} --fault no-pmi", "guest-probe pmi-position",
                          "guest-probe no-exits")
    assert [pmis for pmis, _ in pairs(tries)] == [0] * TRIES
    assert statistics.mode(pairs(counts)) == (2 * EXTRA_ROUNDS, EXTRA_ROUNDS)
