"""The build cache. An entry's name is a hash of all that went into it, so it is never rewritten."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from tmbpy.errors import CompileError


def digest(*parts: bytes | str) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(os.fsencode(part)).digest())
    return total.hexdigest()[:32]


def root() -> Path:
    return Path(os.environ.get("TMBPY_CACHE_DIR") or platformdirs.user_cache_dir("tmbpy")).expanduser().absolute()


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Keeps other threads and processes from building in `folder`, and gives a scratch directory inside it.

    Renaming a finished file out of the scratch directory is atomic, so readers need no lock.
    """
    try:
        root().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise CompileError(f"cannot write to the build cache ({error}); TMBPY_CACHE_DIR can name another") from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with tempfile.TemporaryDirectory(dir=folder, prefix="scratch-") as scratch:
            yield Path(scratch)
