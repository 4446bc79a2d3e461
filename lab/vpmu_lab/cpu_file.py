# SPDX-License-Identifier: GPL-2.0-only
"""Reads a real CPU's CPUID from the output of "cpuid -r", or from a saved result."""

from __future__ import annotations

import json
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .errors import UsageError

MAX_BYTES = 32 << 20

_HEX = r"0x([0-9a-f]{1,8})"
_LEAF_LINE = re.compile(
    rf"\s*{_HEX}\s+{_HEX}:\s+eax={_HEX}\s+ebx={_HEX}\s+ecx={_HEX}\s+edx={_HEX}\s*", re.IGNORECASE)
_LEAF_START = re.compile(rf"\s*{_HEX}\s+{_HEX}:", re.IGNORECASE)


class Leaf(NamedTuple):
    eax: int = 0
    ebx: int = 0
    ecx: int = 0
    edx: int = 0


@dataclass(frozen=True)
class Cpu:
    leaves: dict[int, Leaf]  # subleaf 0 of each, on the first CPU that has it
    capabilities: int | None = None  # MSR_IA32_PERF_CAPABILITIES, which only a result can have

    def leaf(self, number: int) -> Leaf:
        return self.leaves.get(number, Leaf())

    def text(self, *registers: int) -> str:
        return struct.pack(f"<{len(registers)}I", *registers).decode("latin-1").strip("\0 ")


def read_cpu(path: Path) -> Cpu:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is larger than the {MAX_BYTES >> 20} MiB that --like takes")
    text = data.decode(json.detect_encoding(data), errors="replace")
    cpu = _from_result(path, text) if text.lstrip().startswith("{") else Cpu(_leaves(path, text))
    if not cpu.leaves:
        raise UsageError(f"{path} is neither a vpmu-check result nor the output of 'cpuid -r'")
    for number in (0, 1):
        if number not in cpu.leaves:
            raise UsageError(f"{path} lacks CPUID leaf {number}")
    return cpu


def _leaves(path: Path, text: str) -> dict[int, Leaf]:
    leaves: dict[int, Leaf] = {}
    for number, line in enumerate(text.splitlines(), 1):
        match = _LEAF_LINE.fullmatch(line)
        if not match and _LEAF_START.match(line):
            raise UsageError(f"{path}:{number}: a leaf needs eax, ebx, ecx and edx, in hex")
        if match and not int(match[2], 16):
            leaves.setdefault(int(match[1], 16), Leaf(*(int(n, 16) for n in match.groups()[2:])))
    return leaves


def _from_result(path: Path, text: str) -> Cpu:
    try:
        host = json.loads(text)["host"]
        if "cpuid" not in host:
            return Cpu(_leaves_from_summary(host))
        own = host.get("cpu_perf_capabilities")
        return Cpu(_leaves(path, "\n".join(host["cpuid"])), None if own is None else int(own, 0))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: {error.msg}") from error
    except RecursionError as error:
        raise UsageError(f"{path} is nested more deeply than any result") from error
    except KeyError as error:
        raise UsageError(f"{path} is not a result with a CPU in it: it has no {error}") from error
    except (TypeError, ValueError, AttributeError, struct.error) as error:
        raise UsageError(f'{path}: its "host" is not as vpmu-check writes it: {error}') from error


def _leaves_from_summary(host: Any) -> dict[int, Leaf]:
    """A result of format 1 need not hold the leaves, so make them from its summary of the CPU."""
    intel, pmu = host["vendor"] == "intel", host["hardware_pmu"]
    vendor = {"intel": "GenuineIntel", "amd": "AuthenticAMD"}.get(host["vendor"], host["vendor"])
    ebx, edx, ecx = struct.unpack("<3I", vendor.encode())
    family, model = host["family"], host["model"]
    signature = (max(family - 0xF, 0) << 20 | model >> 4 << 16 | min(family, 0xF) << 8
                 | (model & 0xF) << 4 | host["stepping"])
    leaves = {0: Leaf(0, ebx, ecx, edx), 1: Leaf(signature)}
    if not intel:
        return leaves | {0x80000001: Leaf(ecx=(pmu["gp_counters"] > 4) << 23),
                         0x80000022: Leaf(pmu["version"] >= 2, pmu["gp_counters"])}
    events = 8 if "slots" in pmu["events"] else 7
    return leaves | {0xA: Leaf(
        pmu["version"] | pmu["gp_counters"] << 8 | pmu["gp_width"] << 16 | events << 24,
        edx=pmu["fixed_counters"] | pmu["fixed_width"] << 5)}
