"""What the sub-commands share."""

import argparse
from collections.abc import Callable
from enum import IntEnum
from typing import Any


class Status(IntEnum):
    """argparse itself exits with 2."""

    DONE = 0
    FAILED = 1
    DOUBTFUL = 3
    INTERRUPTED = 130


def add_command(commands: Any, name: str, about: str, epilog: str | None = None) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=about, description=about, epilog=epilog)
    return parser


def at_least(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number of at least {least}, but is {text!r}")
        return int(text)

    return convert
