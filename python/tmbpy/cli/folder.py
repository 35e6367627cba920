"""The folder for a run's results. Nothing is ever overwritten, and a run that fails leaves nothing."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tmbpy.errors import InputError

#: Moved in last, so that it marks a finished run.
VERDICT = "result.json"


@contextmanager
def new_folder(named: Path | None, default: Path) -> Iterator[tuple[Path, Path]]:
    """Gives the folder, and a scratch folder inside it whose files move up if the block succeeds."""
    with ExitStack() as undo:
        out = named.expanduser() if named else _numbered(default)
        if named and out.exists():
            if not out.is_dir() or any(out.iterdir()):
                raise InputError(
                    f"--out needs a new or empty folder, since nothing is overwritten, but {out} is in use"
                )
        else:
            out.mkdir(parents=True, exist_ok=True)
            undo.callback(_remove_if_empty, out)
        (scratch := out / "unfinished").mkdir()
        undo.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield out, scratch
        for file in sorted(scratch.iterdir(), key=lambda file: file.name == VERDICT):
            file.rename(out / file.name)


def _numbered(default: Path) -> Path:
    """Claims the first free name by creating it, so that runs at the same time get one each."""
    for number in itertools.count(1):
        out = default if number == 1 else Path(f"{default}-{number}")
        with suppress(FileExistsError):
            out.mkdir()
            break
    return out


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
