# SPDX-License-Identifier: GPL-2.0-only
"""The logic of scripts/bisect, on a tiny tree whose "kernel" is a result that --run prints."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from saved_results import ROOT, cost, failure, result

MAKEFILE = """
allnoconfig:
\tcp $(KCONFIG_ALLCONFIG) $(O)/.config
olddefconfig modules:
bzImage:
\ttest ! -e unbuildable
\tmkdir -p $(O)/include/config && echo 6.12$(LOCALVERSION) >$(O)/include/config/kernel.release
\tcp result.json $(O)/bzImage
"""
BOOT = 'echo booting; cat "$VPMU_BUILD/bzImage"'
ALWAYS_WRONG = {"count.instructions.gp0": failure()}
BUG = {"count.branches.gp1": failure("7"), "count.branches.gp2": failure("7")}


class Tree:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "linux"
        self.path.mkdir()
        self.git("init", "-q")

    def git(self, *arguments) -> str:
        return subprocess.check_output(
            ["git", "-c", "user.name=test", "-c", "user.email=test@invalid", *arguments],
            cwd=self.path, text=True).strip()

    def grow(self, bugs: dict[int, dict], unbuildable=()) -> None:
        """Commits c0 to c16; each of bugs changes the result from its commit on."""
        (self.path / "Makefile").write_text(MAKEFILE)
        changes = dict(ALWAYS_WRONG)
        for number in range(17):
            changes |= bugs.get(number, {})
            (self.path / "result.json").write_text(json.dumps(result("lab", changes)))
            (self.path / "unbuildable").touch()
            if number not in unbuildable:
                (self.path / "unbuildable").unlink()
            self.git("add", "--all")
            self.git("commit", "-q", "--allow-empty", "-m", f"c{number}")
            self.git("tag", f"c{number}")

    def bisect(self, *arguments, run=BOOT) -> subprocess.CompletedProcess:
        return subprocess.run([ROOT / "scripts/bisect", "--run", run, *arguments], cwd=self.path,
                              env=os.environ | {"VPMU_CHECK_CACHE": str(self.folder / "cache")},
                              capture_output=True, text=True, timeout=120, check=False)

    def names(self, done: subprocess.CompletedProcess, tag: str) -> bool:
        commit = self.git("rev-parse", tag)[:12]
        return done.returncode == 0 and f'first bad commit is {commit} ("{tag}")' in done.stdout


@pytest.fixture(name="tree")
def empty_tree(tmp_path):
    return Tree(tmp_path)


def snapshot(folder: Path) -> dict:
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in folder.rglob("*")}


def test_it_names_the_commit_and_its_cases_and_leaves_the_tree_alone(tree):
    tree.grow({11: BUG}, unbuildable=[8])
    (tree.path / ".config").write_text("CONFIG_MINE=y\n")
    (tree.path / "Makefile").write_text("work in progress")
    before = snapshot(tree.path)
    done = tree.bisect("c0", "HEAD")
    assert tree.names(done, "c11"), done
    assert "skip: does not build" in done.stdout
    assert ("It broke 2 cases: count.branches.gp1 count.branches.gp2 expected 1000 observed 7"
            " Results" in " ".join(done.stdout.split()))
    assert snapshot(tree.path) == before


def test_a_second_bug_is_found_by_a_second_run(tree):
    tree.grow({1: BUG, 16: {"filter.deny": failure()}})
    done = tree.bisect("c0", "c16")
    assert tree.names(done, "c1") and "1 more, such as filter.deny, broke later" in done.stdout
    assert tree.names(tree.bisect("c1", "c16"), "c16")


def test_a_case_that_starts_to_skip_is_a_regression_too(tree):
    tree.grow({5: {"filter.deny": {"status": "skip", "reason": "no filter"}}})
    assert tree.names(tree.bisect("c0", "c16"), "c5")


def test_a_blocked_step_is_not_taken_for_good(tree):
    blocked = {name: {"status": "blocked"} for name in BUG}
    tree.grow({3: BUG, 8: blocked, 9: BUG})
    done = tree.bisect("c0", "c16")
    assert tree.names(done, "c3") and "skip: count.branches.gp1: blocked" in done.stdout


def test_an_unbuildable_neighbour_leaves_two_suspects(tree):
    tree.grow({7: BUG}, unbuildable=[6])
    done = tree.bisect("c0", "c16")
    suspects = done.stdout.split("It is one of:")[1]
    assert done.returncode == 1
    assert suspects.count('("c') == 2 and '("c6")' in suspects and '("c7")' in suspects


def test_the_command_gets_the_configuration_the_release_and_the_cases(tree):
    pinned = "count.branches.gp1.cpu3"
    tree.grow({0: {pinned: {}}, 16: BUG | {pinned: failure()}})
    (tree.folder / "my.config").write_text("CONFIG_MINE=y\n")
    log = tree.folder / "calls"
    tree.bisect("c14", "c16", "count.*", "--config", "../my.config", "--", "--repeat", "2",
                run=f'echo "$(cat "$VPMU_BUILD/.config") $VPMU_ARGUMENTS" >>{log}; {BOOT}')
    common = "--bisect --require-pmu --format json --repeat 2"
    assert log.read_text().splitlines() == [
        f"CONFIG_MINE=y --expect-kernel 6.12-g{tree.git('rev-parse', tag)[:12]} {common} {cases}"
        for tag, cases in (("c14", "'count.*'"), ("c16", "'count.*'"), ("c15", " ".join(BUG)))]


def test_a_command_may_answer_with_its_status_alone(tree):
    tree.grow({13: BUG})
    run = '! grep -q \'"observed": "7"\' "$VPMU_SOURCE/result.json"'
    assert tree.names(tree.bisect("c0", "c16", "--no-build", run=run), "c13")


def test_other_json_may_come_before_the_result(tree):
    tree.grow({15: BUG})
    done = tree.bisect("c14", "c16", run=f"yes '{{}}' | head -100; {BOOT}")
    assert tree.names(done, "c15") and "It broke 2 cases" in done.stdout


def test_a_shallow_clone_will_do(tree):
    tree.grow({13: BUG})
    tree.git("clone", "-q", "--depth", "8", tree.path.as_uri(), "../shallow")
    tree.path = tree.folder / "shallow"
    assert tree.names(tree.bisect("HEAD~7", "HEAD"), "c13")


def test_ends_that_will_not_do_stop_it(tree):
    tree.grow({4: BUG, 12: {name: {} for name in BUG}}, unbuildable=[2])
    for good, bad, run, message in [
        ("c0", "c3", BOOT, "nothing to look for"),
        ("c5", "c8", BOOT, "try an older GOOD"),
        ("c5", "c13", BOOT, "swapped"),
        ("c8", "c0", BOOT, "does not come after"),
        ("c0", "c99", BOOT, "c99 is not a commit"),
        ("c2", "c8", BOOT, "GOOD does not build"),
        ("c0", "c2", BOOT, "BAD does not build"),
        ("c0", "c8", "exit 1", "GOOD failed"),
        ("c0", "c8", "echo the wrong kernel >&2; exit 128", "the wrong kernel"),
    ]:
        done = tree.bisect(good, bad, run=run)
        assert done.returncode == 2 and message in done.stderr, done


def test_it_finds_where_a_cost_grew_through_smaller_changes(tree):
    tree.grow({number: {"cost.x": cost(time)}
               for number, time in {0: 1000, 3: 1100, 11: 2000, 14: 1900}.items()}, unbuildable=[8])
    done = tree.bisect("--cost", "cost.x", "c0", "c16")
    assert tree.names(done, "c11") and "against 1000 ns (995 to 1005) at GOOD" in done.stdout


@pytest.mark.parametrize("arguments, complaint", [
    (["cost.x"], "did not grow beyond its noise"),
    (["cost.x:cost.exits"], "GOOD gave no cost cost.x:cost.exits"),
    (["cost.y"], "the case: absent"),
    (["cost.x", "count"], "give no GLOB"),
])
def test_a_cost_that_cannot_be_searched_on(tree, arguments, complaint):
    tree.grow({0: {"cost.x": cost(1000)}, 9: {"cost.x": cost(1050)}})
    done = tree.bisect("c0", "c16", "--cost", *arguments)
    assert done.returncode == 2 and complaint in done.stderr
