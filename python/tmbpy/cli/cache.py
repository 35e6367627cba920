"""`tmbpy cache`: shows or clears the compiled templates."""

import argparse
from typing import Any

from tmbpy.cli.parsing import Status, add_command


def add_to(commands: Any) -> None:
    parser = add_command(commands, "cache", "show or clear the cache of compiled templates")
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show", help="(show)")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> Status:
    from tmbpy.compiler.cache import cache_info, clear_cache

    if options.action == "clear":
        print(f"Freed {clear_cache() / 1e6:.0f} MB")
    info = cache_info()
    print(f"{info.folder} holds {info.size / 1e6:.0f} MB, of at most {info.limit / 1e6:.0f} MB")
    return Status.DONE
