"""The `tmbpy` command. A sub-command is a module whose `add_to` adds its parser, with the function to `run`."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from tmbpy.cli import study
from tmbpy.errors import TmbpyError

_COMMANDS = [study]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tmbpy", description="Template Model Builder for Python.")
    parser.add_argument("--version", action="version", version=f"tmbpy {version('tmbpy')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options.run(options)
    except (TmbpyError, OSError, ImportError) as error:
        print(f"tmbpy: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(f"tmbpy: {str(interrupt) or 'interrupted'}", file=sys.stderr)
        return 130
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"tmbpy: warning: {message}", file=sys.stderr)
