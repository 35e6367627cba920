"""Data files of every kind, told apart by their extension."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tmbpy.arrays import is_frame, named_values
from tmbpy.csv_files import Decimal, read_csv
from tmbpy.errors import InputError, listed
from tmbpy.r_files import read_r
from tmbpy.resources import FilePath
from tmbpy.values import Unreadable

_TABLES, _WORKSPACES = (".csv", ".tsv", ".txt", ".dat"), (".rdata", ".rda")
EXTENSIONS = (*_TABLES, ".json", ".npz", ".rds", *_WORKSPACES)


def read_data(path: FilePath, *, decimal: Decimal | None = None, skip_empty_rows: bool = False) -> dict[str, Any]:
    """The entries of a CSV, JSON, npz, RData or rds file, as `fit` takes them. The options are those of `read_csv`.

    An entry that cannot be read becomes a placeholder, which is an error only if the template asks for it.
    """
    return entries_of(path, read_file(path, decimal=decimal, skip_empty_rows=skip_empty_rows))


def entries_of(path: FilePath, content: Any) -> dict[str, Any]:
    """If an R workspace has nothing but one list or data frame, its entries count too."""
    if not has_names(content):
        raise InputError(f"the values must have names, as in a list or a data frame, but {path} holds {_kind(content)}")
    entries, is_workspace = named_values("data", content), Path(path).suffix.lower() in _WORKSPACES
    if is_workspace and len(entries) == 1 and has_names(only := next(iter(entries.values()))):
        return entries | named_values("data", only)
    return entries


def read_file(path: FilePath, **table_options: Any) -> Any:
    """Whatever the file holds, with names or without."""
    extension = Path(path).suffix.lower()
    if extension in _TABLES:
        return read_csv(path, **table_options)
    if extension not in EXTENSIONS:
        raise InputError(
            f"cannot tell the format of {path}: a data file's name ends in one of {listed(EXTENSIONS, 12)}"
        )
    return {".json": _read_json, ".npz": _read_npz}.get(extension, read_r)(path)


def has_names(content: Any) -> bool:
    return isinstance(content, Mapping) or is_frame(content)


def _kind(content: Any) -> str:
    return "an array" if isinstance(content, list | np.ndarray) else "a single value"


def _read_json(path: FilePath) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(entries := dict(pairs)) < len(pairs):
            raise ValueError(f"the name {Counter(name for name, _ in pairs).most_common(1)[0][0]!r} stands twice")
        return entries

    try:
        content = json.loads(Path(path).expanduser().read_bytes(), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path} as JSON: {error}") from None
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        return pd.DataFrame(content)
    return pd.DataFrame(content) if _is_columns_by_row_number(content) else content


def _is_columns_by_row_number(content: Any) -> bool:
    """As pandas writes a data frame by default."""
    if not (isinstance(content, dict) and all(isinstance(column, dict) for column in content.values())):
        return False
    rows = {tuple(column) for column in content.values()}
    return len(rows) == 1 and "".join(rows.pop()).isdecimal()


def _read_npz(path: FilePath) -> dict[str, Any]:
    def entry(archive: Any, name: str) -> Any:
        try:
            return archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            return Unreadable(
                f" is pickled in {path}, and is not loaded since a pickle can run code; save plain arrays"
            )

    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: entry(archive, name) for name in archive.files}
        except Exception as error:  # damage shows as any of six kinds
            raise InputError(f"cannot read {path}: it is damaged, or not from numpy.savez ({error})") from None
