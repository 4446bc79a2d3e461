# SPDX-License-Identifier: GPL-2.0-only
"""Records reproducers in the lab, builds them here, and runs them in the lab."""

from collections.abc import Iterable
from pathlib import Path

from suite_runs import capture, lab_shell


def record(options: str, names: Iterable[str], folder: Path) -> dict[str, str]:
    """Builds a program for each case in folder/programs. Returns why the others have none."""
    script = "mkdir out\n" + "".join(
        f"vpmu-check reproduce {name} >out/{name}.c 2>out/{name}.why || rm out/{name}.c\n"
        for name in names)
    lab_shell(f"{options} --fetch /tmp/out:{folder}/sources", script)
    (folder / "programs").mkdir()
    for source in (folder / "sources").glob("*.c"):
        built = capture("cc", "-static", "-pthread", "-Wall", "-Wextra", "-Werror", "-s", source,
                        "-o", folder / "programs" / source.stem)
        assert built.returncode == 0, built.stderr[:2000]
    return {why.stem: why.read_text() for why in (folder / "sources").glob("*.why")
            if not why.with_suffix(".c").exists()}


def run(options: str, folder: Path) -> dict[str, tuple[int, str]]:
    """Each program's exit status and output."""
    done = lab_shell(f"{options} --file {folder}/programs:/tmp/programs",
                     'cd programs; for p in *; do echo "== $p"; ./$p; echo "status $?"; done')
    parts = [part.partition("\n") for part in ("\n" + done.stdout).split("\n== ")[1:]]
    return {name: (int(text.rpartition("status ")[2]), text.rpartition("status ")[0])
            for name, _, text in parts}


def statuses(options: str, folder: Path) -> dict[str, int]:
    return {name: status for name, (status, _) in run(options, folder).items()}
