"""The build cache. An entry is a folder, named by a hash of all that went into it.

Whoever reads an entry holds a shared lock on it, and an entry is removed only under an exclusive one.
"""

import fcntl
import hashlib
import math
import os
import re
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tmbpy.errors import CompileError, InputError

_ENTRY = re.compile(r"[a-z]+-[0-9a-f]{32}")
_IN_USE = "in-use"  # a lock, whose time is that of the entry's latest use
_DEFAULT_MEGABYTES = 2000
# All of a library, but only the end of a precompiled header, which would take too long at each compilation.
_CHECKED_BYTES = 2**23


@dataclass(frozen=True)
class CacheInfo:
    """The sizes are in bytes."""

    folder: Path
    size: int
    limit: int


def cache_info() -> CacheInfo:
    """Where compiled templates are kept, how much they take, and how much they may."""
    return CacheInfo(root(), sum(map(_size, _entries())), _limit())


def clear_cache() -> int:
    """Removes all that no process is reading or building just now, and returns the bytes freed."""
    with _writing():
        return sum(map(_remove, _entries()))


def digest(*parts: bytes | str) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(os.fsencode(part)).digest())
    return total.hexdigest()[:32]


def root() -> Path:
    """The cache holds code that will be run, so each user has a folder in it that no other can enter."""
    if named := os.environ.get("TMBPY_CACHE_DIR"):
        with _writing():
            return _private_folder(named)
    with suppress(OSError):
        if os.access(folder := _private_folder(platformdirs.user_cache_dir("tmbpy")), os.W_OK):
            return folder
    with _writing():  # as on a cluster's nodes, where the home folder can be read-only
        return _private_folder(tempfile.gettempdir())


def entry(kind: str, *parts: bytes | str) -> Path:
    return root() / f"{kind}-{digest(*parts)}"


@contextmanager
def using(folder: Path) -> Iterator[None]:
    """Keeps an entry from being removed, and marks it as the latest used."""
    with ExitStack() as stack:
        with suppress(OSError):  # a read-only cache can still be read
            while not _hold(folder, stack):
                pass
        yield


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Keeps other threads and processes from building in `folder`, and gives a scratch directory inside it."""
    limit = _limit()
    with using(folder), _writing(), ExitStack() as stack:
        folder.mkdir(exist_ok=True)  # `using` keeps quiet about why it could not
        stack.enter_context(_locked(folder / "building", fcntl.LOCK_EX))
        for abandoned in folder.glob("scratch-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix="scratch-", ignore_cleanup_errors=True) as scratch:
            yield Path(scratch)
        _trim(limit)


def publish(file: Path, destination: Path) -> None:
    """Moves a finished file into an entry. That is atomic, so a reader need not wait for a builder."""
    with file.open("rb") as content:
        os.fsync(content.fileno())
    (seal := _seal_of(file)).write_bytes(_checksum(file))
    seal.replace(_seal_of(destination))
    file.replace(destination)


def has(*files: Path) -> bool:
    """Whether they are as they were published. Loading a truncated library would kill the process."""
    try:
        return all(_seal_of(file).read_bytes() == _checksum(file) for file in files)
    except OSError:
        return False


def _seal_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.seal")


def _checksum(file: Path) -> bytes:
    with file.open("rb") as content:
        size = content.seek(0, os.SEEK_END)
        content.seek(max(size - _CHECKED_BYTES, 0))
        return b"%d %d" % (size, zlib.crc32(content.read()))


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CompileError(f"cannot write to the build cache ({error}); TMBPY_CACHE_DIR can name another") from error


def _private_folder(parent: str) -> Path:
    folder = Path(parent).expanduser().resolve() / f"tmbpy-{os.geteuid()}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if {status.st_uid, folder.lstat().st_uid} != {os.geteuid()}:
        raise PermissionError(f"{folder} belongs to another user")
    if status.st_mode & 0o077:
        with suppress(OSError):  # some file systems have no modes
            folder.chmod(status.st_mode & 0o700)
    return folder


@contextmanager
def _locked(file: Path, mode: int) -> Iterator[int]:
    with file.open("a+") as lock:
        fcntl.flock(lock, mode)
        try:
            yield lock.fileno()
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # closing would not release it if the process has forked meanwhile


def _hold(folder: Path, stack: ExitStack) -> bool:
    """False if the entry was removed while this waited for it."""
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = stack.enter_context(_locked(folder / _IN_USE, fcntl.LOCK_SH))
        os.utime(lock)
        return os.path.samestat(os.fstat(lock), (folder / _IN_USE).stat())
    except FileNotFoundError:
        return False


def _limit() -> int:
    given = os.environ.get("TMBPY_CACHE_MB") or _DEFAULT_MEGABYTES
    with suppress(ValueError):
        if 0 <= float(given) < math.inf:
            return round(float(given) * 1e6)
    raise InputError(f"TMBPY_CACHE_MB must be a number of megabytes, but is {given!r}")


def _entries() -> list[Path]:
    return [
        path for path in root().iterdir() if _ENTRY.fullmatch(path.name) and path.is_dir() and not path.is_symlink()
    ]


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(OSError):  # another process has moved it
                total += Path(parent, name).lstat().st_size
    return total


def _latest_use(folder: Path) -> int:
    try:
        return (folder / _IN_USE).stat().st_mtime_ns
    except OSError:
        return 0


def _trim(limit: int) -> None:
    entries = _entries()
    excess = sum(map(_size, entries)) - limit
    for folder in sorted(entries, key=_latest_use):
        if excess > 0:
            excess -= _remove(folder)


def _remove(folder: Path) -> int:
    """Returns the bytes freed. The folder is renamed first, so that nobody can enter it while it is emptied."""
    removed = folder.with_name(f"removed-{secrets.token_hex(16)}")
    try:
        with _locked(folder / _IN_USE, fcntl.LOCK_EX | fcntl.LOCK_NB) as lock:
            if not os.path.samestat(os.fstat(lock), (folder / _IN_USE).stat()):
                return 0
            folder.rename(removed)
    except (BlockingIOError, FileNotFoundError):
        return 0
    size = _size(removed)
    shutil.rmtree(removed, ignore_errors=True)
    return size
