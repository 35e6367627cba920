"""`tmbpy new`: writes a template to start from, with data."""

import argparse
import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tmbpy.cli.parsing import Status, add_command
from tmbpy.errors import InputError


def add_to(commands: Any) -> None:
    parser = add_command(commands, "new", "write a commented template to start from, with data")
    parser.add_argument("name", nargs="?", default="model", metavar="NAME", help="for NAME.cpp and NAME.csv (model)")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> Status:
    stem = options.name.removesuffix(".cpp")
    if os.path.basename(stem) in ("", ".", ".."):  # noqa: PTH119 (Path drops a last slash)
        raise InputError(f"{options.name!r} does not end in a name for the files; try `tmbpy new counts`")
    files = [Path(stem + extension).expanduser() for extension in (".cpp", ".csv")]
    files[0].parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for file in files:
            try:
                file.touch(exist_ok=False)
            except FileExistsError:
                raise InputError(f"{file} exists already, so nothing is written; choose another name") from None
            undo.callback(file.unlink)
            file.write_bytes(Path(__file__).with_name("starter").with_suffix(file.suffix).read_bytes())
        undo.pop_all()
    both = shlex.join(map(str, files))
    print(f"Wrote {files[0]} and {files[1]}. Try:\n  tmbpy fit {both}\n  tmbpy sample {both}")
    return Status.DONE
