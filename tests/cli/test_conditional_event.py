# SPDX-License-Identifier: GPL-2.0-only
"""The event that native.conditional uses on each CPU is the one in Linux's tables."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NAMES = ("br_inst_retired.cond", "br_inst_retired.conditional", "br_inst_retired.jcc",
         "ex_ret_cond", "ex_ret_brn_cond")
PRINT_CODES = r"""
#include <stdio.h>
#include "diagnose/native/tests.h"

static void print(const char *name, enum vendor vendor, unsigned int family, unsigned int model)
{
    struct cpu_model cpu = { vendor, family, model };

    if (conditional_branch_code(&cpu, false))
        printf("%s-%u-%X %lu %lu\n", name, family, model, conditional_branch_code(&cpu, false),
               conditional_branch_code(&cpu, true));
}

int main(void)
{
    for (unsigned int family = 0; family <= 0x1a; family++)
        for (unsigned int model = 0; model <= 0xff; model++) {
            print("GenuineIntel", VENDOR_INTEL, family, model);
            if (family != 0x18) /* Hygon's, which has no table */
                print("AuthenticAMD", VENDOR_AMD, family, model);
        }
}
"""


def our_codes(folder: Path) -> dict[str, dict[str, int]]:
    (folder / "print.c").write_text(PRINT_CODES)
    subprocess.run(["cc", "-Iinclude", "-Ilib", "-Ibuild/uapi", folder / "print.c",
                    "lib/diagnose/native/conditional.c", "-o", folder / "print"],
                   cwd=ROOT, check=True)
    rows = map(str.split, subprocess.check_output([folder / "print"], text=True).splitlines())
    return {cpu: {"cpu": int(code), "cpu_core": int(code), "cpu_atom": int(on_atom)}
            for cpu, code, on_atom in rows}


def codes_in(table: Path) -> set[tuple[str, int]]:
    events = [event for file in table.glob("*.json") if "metric" not in file.name
              for event in json.loads(file.read_text())]
    return {(event.get("Unit", "cpu"), int(event.get("UMask", "0"), 0) << 8
             | int(event["EventCode"], 0))
            for event in events if event.get("EventName", "").lower() in NAMES}


@pytest.mark.parametrize("kernel, without_table", [
    ("6.12", {"GenuineIntel-6-DD"}), pytest.param("newest", set(), marks=pytest.mark.slow)])
def test_every_row_agrees(kernel: str, without_table: set[str], tmp_path: Path) -> None:
    tree = subprocess.check_output([ROOT / "scripts/linux-source"], text=True,
                                   env=os.environ | {"LINUX": kernel}).strip()
    tables = Path(tree) / "tools/perf/pmu-events/arch/x86"
    left = our_codes(tmp_path)
    for row in csv.DictReader((tables / "mapfile.csv").read_text().splitlines()):
        # A row may name steppings too. Of two that fit a CPU, the first counts.
        pattern = re.sub(r"-\[\w{3,}\]$", "", row["Family-model"]).replace("[:xdigit:]", "0-9A-F")
        cpus = [cpu for cpu in left if re.fullmatch(pattern, cpu)]
        theirs = codes_in(tables / row["Filename"]) if cpus else set()
        for cpu in cpus:
            ours = left.pop(cpu)
            assert theirs and theirs == {(unit, ours[unit]) for unit, _ in theirs}, cpu
    assert left.keys() == without_table
