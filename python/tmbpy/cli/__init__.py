"""The `tmbpy` command. A sub-command is a module whose `add_to` adds its parser, with the function to `run`.

Those modules import the library only when they run, so that `--help` is quick.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from tmbpy.cli import analyse, cache, new, study
from tmbpy.cli.parsing import Status
from tmbpy.errors import TmbpyError

_COMMANDS = [new, analyse, study, cache]


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tmbpy", description="Template Model Builder for Python.")
    parser.add_argument("--version", action="version", version=f"tmbpy {version('tmbpy')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return int(options.run(options))
    except Exception as error:
        print(f"tmbpy: error: {_describe(error)}", file=sys.stderr)
        return Status.FAILED
    except KeyboardInterrupt as interrupt:
        print(f"tmbpy: {str(interrupt) or 'interrupted'}", file=sys.stderr)
        return Status.INTERRUPTED


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """argparse alone refuses a data file that follows an option."""
    options, rest = parser().parse_known_args(arguments)
    if "analysis" in options and not any(word.startswith("-") for word in rest):
        options.data += rest
        return options
    return parser().parse_args(arguments)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, TmbpyError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"tmbpy: warning: {message}", file=sys.stderr)
