# SPDX-License-Identifier: GPL-2.0-only
"""What scripts/lab, mutants, bisect and fleet share: command lines, errors and results.

This file is installed with vpmu-check-fleet, so it needs nothing else from the checkout.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

# The exit statuses of vpmu-check.
EXIT_PASSED, EXIT_FAILED, EXIT_USAGE, EXIT_ERROR, EXIT_UNTESTED = range(5)
EXIT_SIGNALLED = 128  # a shell adds the signal's number to this

JSON_START = re.compile(r"^\{", re.MULTILINE)
# Each failure to parse takes time in proportion to the whole text, so their number is limited.
_MAX_PARSE_FAILURES = 20
_MAX_NUMBER = 1_000_000
_LONGEST_SOAK = 30 * 86400  # seconds


class Error(Exception):
    """The command cannot go on. The text tells the user why."""


def say(text: str, end: str = "\n") -> None:
    """Writes to standard error, and goes on if that is a closed pipe or terminal."""
    with suppress(OSError):
        os.write(2, (text + end).encode(errors="backslashreplace"))


def discard_unwritten_output() -> None:
    """Python would try to write it again as it exits, and replace our exit status with its own."""
    for stream in sys.stdout, sys.stderr:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run_main(program: str, action: Callable[[], int]) -> int:
    """Returns the action's exit status, or reports why the action stopped."""
    try:
        return action()
    except BrokenPipeError:
        discard_unwritten_output()
    except (Error, OSError) as error:
        say(f"{program}: {error}")
    except KeyboardInterrupt:
        say(f"{program}: interrupted")
        return EXIT_SIGNALLED + signal.SIGINT
    return EXIT_USAGE


def positive_number(text: str) -> int:
    """An argument type for argparse."""
    if not text.isdecimal() or not 0 < int(text) <= _MAX_NUMBER:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MAX_NUMBER}")
    return int(text)


def split_at_dashes(argv: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Returns the arguments before the first "--", and those after it."""
    split = argv.index("--") if "--" in argv else len(argv)
    return argv[:split], argv[split + 1:]


def is_option(word: str, *options: str) -> bool:
    """vpmu-check takes an abbreviated option, and itself refuses one that is ambiguous."""
    return len(word) > len("--") and any(option.startswith(word) for option in options)


def pair_values(arguments: Sequence[str], *options: str) -> Iterator[tuple[str, str | None]]:
    """Yields each of these options with its value, and every other argument with None."""
    rest = iter(arguments)
    for argument in rest:
        option, equals, value = argument.partition("=")
        if not is_option(option, *options):
            yield argument, None
        elif equals:
            yield option, value
        else:
            yield option, next(rest, None)


def soak_seconds(arguments: Sequence[str]) -> float:
    """Returns the value of --duration among the arguments of "vpmu-check run", or 0."""
    seconds = 0.0
    for _, value in pair_values(arguments, "--duration"):
        with suppress(ValueError):  # vpmu-check will refuse the value
            seconds = max(0.0, float(value)) if value else seconds
    return min(seconds, _LONGEST_SOAK)


def find_result(text: str) -> tuple[dict[str, Any] | None, str]:
    """Returns the JSON result in a command's output, if any, and the text around it."""
    failures = 0
    for start in JSON_START.finditer(text):
        try:
            result, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            failures += 1
            if failures == _MAX_PARSE_FAILURES:
                break
            continue
        if isinstance(result.get("host"), dict) and isinstance(result.get("cases"), list):
            return result, text[:start.start()] + text[end:].lstrip("\r\n")
    return None, text


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file with all of the data, or leaves it as it was."""
    partial = path.with_name(f".partial-{os.getpid()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
