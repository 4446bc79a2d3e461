# SPDX-License-Identifier: GPL-2.0-only
"""The ways in which healthy hosts differ, and rows that have every possible pair of them."""

from __future__ import annotations

import functools
from typing import Collection

import pairwise
from pairwise import Row
from vpmu_lab.models import INTEL, MODELS

# KVM's parameters, with their values in the lab by default.
COMMON = {"enable_pmu": "1", "force_emulation_prefix": "1", "ignore_msrs": "0",
          "enable_vmware_backdoor": "0", "nested": "1", "enable_mediated_pmu": "0"}
INTEL_ONLY = {"ept": "1", "unrestricted_guest": "1", "vnmi": "1"}
AMD_ONLY = {"npt": "1", "lbrv": "1", "vls": "1", "vgif": "1", "nrips": "1"}
PARAMETERS = COMMON | INTEL_ONLY | AMD_ONLY

# The first value of each is the default.
FACTORS = {
    "cpu": list(MODELS),
    "kernel": ["6.12", "6.1", "newest"],
    "tree": ["6.12", "newest"],  # the source that the binary is built from
    "holder": ["none", "pinned-event", "nmi-watchdog"],  # what holds one of the host's counters
    "busy": ["no", "yes"],
    "user": ["root", "unprivileged"],
    "quirks": ["none", "all"],
    **{name: [usual, str(1 - int(usual))] for name, usual in PARAMETERS.items()},
}
DEFAULTS = {name: values[0] for name, values in FACTORS.items()}


def is_intel(row: Row) -> bool:
    return MODELS[row["cpu"]].vendor == INTEL


def can_be(row: Row) -> bool:
    """KVM would turn off a parameter that lacks what it needs."""
    if is_intel(row) and (row["ept"], row["unrestricted_guest"]) == ("0", "1"):
        return False
    return row["enable_mediated_pmu"] == "0" or (
        row["kernel"] == "newest" and not why_no_pmu(row)
        and MODELS[row["cpu"]].pmu.pmu_version >= (4 if is_intel(row) else 2))


def why_no_pmu(row: Row) -> list[str]:
    return [name for name, value in (("cpu", "hybrid"), ("enable_pmu", "0")) if row[name] == value]


def keeps_guests_out(row: Row) -> bool:
    """The mediated vPMU starts no guest beside a host event that would count in it."""
    return row["enable_mediated_pmu"] == "1" and row["holder"] != "none"


def own_factors(row: Row) -> list[str]:
    others = AMD_ONLY if is_intel(row) else INTEL_ONLY
    return [name for name in FACTORS if name not in others]


def rule(row: Row) -> tuple[Collection[str], Collection[str]]:
    """A run with no PMU tests next to nothing, so it meets only the pairs that have its cause."""
    if not can_be(row):
        return (), ()
    if keeps_guests_out(row):
        return ("enable_mediated_pmu", "holder"), ("holder",)
    return own_factors(row), why_no_pmu(row) or FACTORS


@functools.cache
def rows() -> list[Row]:
    bases = [DEFAULTS | {"cpu": cpu, "kernel": kernel, "unrestricted_guest": unrestricted}
             for cpu in ("intel", "amd") for kernel in ("6.12", "newest") for unrestricted in "10"]
    return pairwise.cover(FACTORS, rule, bases)


def lab_options(row: Row) -> list[str]:
    """All but the binary."""
    words = ["--cpu", row["cpu"], "--kernel", row["kernel"]]
    words += [f"--param={name}={row[name]}" for name in own_factors(row)
              if name in PARAMETERS and row[name] != DEFAULTS[name]]
    words += [f"--condition={row[name]}" for name in ("holder", "user")
              if row[name] != DEFAULTS[name]]
    words += ["--condition=busy"] * (row["busy"] == "yes")
    return words + ["--quirk=all"] * (row["quirks"] == "all")
