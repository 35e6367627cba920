"""The container: a zip of one JSON document, and of the arrays and sources that it names."""

import json
import math
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tmbpy import resources
from tmbpy.errors import InputError, LoadError
from tmbpy.resources import FilePath

VERSION = 1
_DOCUMENT = "tmbpy.json"
_DTYPES = {"f": "<f8", "i": "<i8", "b": "|b1"}  # by NumPy's kind
_LARGEST = 2**31 - 1


def write(path: FilePath, kind: str, content: Mapping[str, Any]) -> None:
    """`content` is JSON, with arrays and bytes wherever they are wanted."""
    members: dict[str, NDArray[Any] | bytes] = {}
    heading = {"format": "tmbpy", "version": VERSION, "written_by": resources.VERSION, "kind": kind}
    document = json.dumps(_as_json({**heading, **content}, "", members), indent=1, allow_nan=False).encode()
    with _replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, member in {_DOCUMENT: document, **members}.items():
            size = len(member) if isinstance(member, bytes) else member.nbytes
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=size > 2**30) as stream:
                if isinstance(member, bytes):
                    stream.write(member)
                else:
                    np.lib.format.write_array(stream, member, version=(1, 0), allow_pickle=False)


def _as_json(value: Any, key: str, members: dict[str, NDArray[Any] | bytes]) -> Any:
    match value:
        case Mapping():
            return {name: _as_json(item, name, members) for name, item in value.items()}
        case list() | tuple():
            return [_as_json(item, key, members) for item in value]
        case np.generic():
            return _as_json(value.item(), key, members)
        case float() if not math.isfinite(value):
            return str(value)
        case np.ndarray() | bytes():
            stem = f"{len(members)}-{re.sub('[^A-Za-z0-9]', '_', key)[:40]}"
            name = f"sources/{stem}.txt" if isinstance(value, bytes) else f"arrays/{stem}.npy"
            members[name] = value if isinstance(value, bytes) else value.astype(_DTYPES[value.dtype.kind], copy=False)
            return name
    return value


@contextmanager
def _replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Whatever happens, the path has either its old content or all of the new."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot save to {path}, which is {'a folder' if target.is_dir() else 'no ordinary file'}")
    draft = target.with_name(f".tmbpy-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def reading(path: FilePath) -> Iterator["Part"]:
    """Gives the document. Whatever goes wrong while it is read becomes a LoadError."""
    with Path(path).expanduser().open("rb") as file:
        if file.read(2) != b"PK":
            raise LoadError(f"{path} is not a file that tmbpy saved")
        try:
            with zipfile.ZipFile(file) as archive:
                if _DOCUMENT not in archive.namelist():
                    raise LoadError(f"{path} is not a file that tmbpy saved")
                members = _Members(archive, os.fstat(file.fileno()).st_size)
                document = Part(json.loads(archive.read(members.take(_DOCUMENT))), "", members)
                if document["format"].text() != "tmbpy":
                    raise LoadError(f"{path} is not a file that tmbpy saved")
                if (version := document["version"].whole(1)) > VERSION:
                    raise LoadError(
                        f"{path} has version {version} of the format, and tmbpy {resources.VERSION} reads up to "
                        f"version {VERSION}; upgrade tmbpy"
                    )
                yield document
        except (LoadError, MemoryError):
            raise
        except Exception as error:  # the readers of zip, JSON and .npy have many kinds between them
            raise LoadError(f"{path} is damaged: {str(error)[:300] or 'it ends too soon'}") from error


class _Members:
    """Each is read once, and together they are no larger than the file, so a small file cannot take much memory."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self.archive = archive
        self._unread = {member.filename: member for member in archive.infolist()}
        self._room = size

    def take(self, name: str) -> zipfile.ZipInfo:
        if not (member := self._unread.pop(name, None)):
            raise ValueError(f"the member {name!r} is missing or named twice")
        if member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"the member {name!r} is compressed")
        self._room -= max(member.file_size, member.compress_size)
        if self._room < 0:
            raise ValueError(f"the member {name!r} claims more bytes than the file has")
        return member


@dataclass(frozen=True)
class Part:
    """A place in the document. Each way of reading it checks what is there."""

    value: Any
    place: str
    _members: _Members

    def __getitem__(self, key: str) -> "Part":
        """What is left out counts as null."""
        self.require(isinstance(self.value, dict), "an object")
        return Part(self.value.get(key), f"{self.place}/{key}", self._members)

    @property
    def present(self) -> bool:
        return self.value is not None

    def require(self, holds: bool | np.bool_, expected: str) -> None:
        if not holds:
            raise ValueError(f"{self.place or _DOCUMENT} should be {expected}")

    def entries(self) -> dict[str, "Part"]:
        self.require(isinstance(self.value, dict), "an object")
        return {key: self[key] for key in self.value}

    def items(self) -> list["Part"]:
        self.require(isinstance(self.value, list), "a list")
        return [Part(item, f"{self.place}/{number}", self._members) for number, item in enumerate(self.value)]

    def text(self) -> str:
        self.require(isinstance(self.value, str), "text")
        return str(self.value)

    def texts(self) -> list[str]:
        return [item.text() for item in self.items()]

    def flag(self) -> bool:
        self.require(isinstance(self.value, bool), "true or false")
        return bool(self.value)

    def whole(self, least: int = 0) -> int:
        self.require(type(self.value) is int and least <= self.value <= _LARGEST, f"from {least} to {_LARGEST}")
        return int(self.value)

    def shape(self) -> tuple[int, ...]:
        self.require(len(self.items()) <= 30, "a shape")
        return tuple(item.whole() for item in self.items())

    def number(self) -> float:
        self.require(type(self.value) in (int, float) or self.value in ("inf", "-inf", "nan"), "a number")
        return float(self.value)

    def source(self) -> bytes:
        return self._members.archive.read(self._members.take(self.text()))

    def array(self, shape: Sequence[int | None] | None = None, kind: type = float) -> NDArray[Any]:
        """None stands for any shape, or for any length of one axis."""
        archive, member = self._members.archive, self._members.take(self.text())
        with archive.open(member) as stream:
            self.require(np.lib.format.read_magic(stream) == (1, 0), "in version 1.0 of the .npy format")
            found, _, dtype = np.lib.format.read_array_header_1_0(stream)
            self.require(dtype.str == _DTYPES[np.dtype(kind).kind], f"an array of {kind.__name__}")
            self.require(stream.tell() + math.prod(found) * dtype.itemsize == member.file_size, "as long as it claims")
        if shape is not None:
            fits = len(found) == len(shape) and all(m in (n, None) for n, m in zip(found, shape, strict=True))
            self.require(fits, f"of shape {tuple(shape)}, not {found}")
        with archive.open(member) as stream:
            return np.asarray(np.lib.format.read_array(stream, allow_pickle=False))
