"""R's saved objects as Python values.

The rdata package parses the file. Its own converter is not used: it gives up on a whole workspace for one odd object,
and knows nothing of the Matrix package.
"""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray

from tmbpy.errors import InputError
from tmbpy.resources import FilePath
from tmbpy.values import NA_FROM_R, Unreadable

# The Matrix package's class names spell out the element, the structure and the storage.
_MATRIX_CLASS = re.compile(r"([dln])(?:([gst])([CRT])|(di|ge|sy|po|tr|sp|pp|tp))Matrix")
_KINDS = {"CLO": "function", "ENV": "environment", "LANG": "formula or call", "SYM": "symbol"}


def read_r(path: FilePath) -> Any:
    """The object in an .rds file, or a dict of those in an .RData file, in forms that `fit` takes as they are.

    Vectors, matrices and arrays become NumPy arrays, with NaN for NA. Factors become pandas categoricals, lists become
    dicts or lists, and the Matrix package's sparse classes become SciPy's. What is not data, such as a function,
    becomes a placeholder.
    """
    import rdata.parser  # slow to import

    content = Path(path).expanduser().read_bytes()
    known = rdata.parser.DEFAULT_ALTREP_MAP
    expanders = {**known, b"compact_intseq": _expand_integers, b"wrap_list": known[b"wrap_real"]}
    try:
        with warnings.catch_warnings(action="ignore"):  # about the file's extension
            parsed = rdata.parser.parse_data(content, altrep_constructor_dict=expanders)
        return _Converter(parsed.extra.encoding or "utf-8").value(parsed.object)
    except Exception as error:  # the parser checks little, so damage shows as any exception
        raise InputError(f"cannot read {path}: {_diagnosis(error)}") from error


def _diagnosis(error: Exception) -> str:
    if "Unknown file format" in str(error):
        return "it was not written by R's save() or saveRDS(), with gzip, bzip2, xz or no compression"
    if isinstance(error, NotImplementedError | RecursionError) or "not a valid RObjectType" in str(error):
        return f"it holds an object that cannot be parsed ({error}). Save the model's inputs in a file of their own"
    return f"it is cut short or damaged ({type(error).__name__}: {error})"


def _expand_integers(state: Any) -> tuple[Any, Any]:
    """A sequence such as 10:1, whose last two elements rdata 1.1 drops if it descends."""
    import rdata.parser

    info, _ = rdata.parser.DEFAULT_ALTREP_MAP[b"compact_intseq"](state)
    count, first, step = map(int, state.value)
    return info, first + step * np.arange(count)


class _Converter:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def value(self, node: Any) -> Any:
        node = node.referenced_object or node
        kind = node.info.type.name
        if kind == "NILVALUE":
            return None
        if kind == "LIST":
            return self._pairs(node)
        if kind not in {"LGL", "INT", "REAL", "CPLX", "STR", "VEC", "S4"}:
            return Unreadable(f" is an R {_KINDS.get(kind, 'object of type ' + kind)}")
        attributes = self._pairs(node.attributes)
        if kind == "S4":
            return _from_slots(attributes)
        if kind == "VEC":
            return _from_list([self.value(item) for item in node.value], attributes)
        if kind == "STR":
            texts = [self._text(item) for item in node.value]
            return texts[0] if len(texts) == 1 else texts
        return _from_numbers(node.value, attributes)

    def _pairs(self, node: Any) -> dict[str, Any]:
        names, items = [], []
        while node is not None and node.info.type.name == "LIST":
            names.append(node.tag and self._text((node.tag.referenced_object or node.tag).value))
            item, node = node.value
            items.append(self.value(item))
        return _by_name(names, items)

    def _text(self, node: Any) -> str | None:
        encoding = "utf-8" if node.info.gp & 8 else "cp1252" if node.info.gp & 4 else self.encoding
        return None if node.value is None else str(node.value, encoding, "replace")


def _texts(attributes: dict[str, Any], name: str) -> list[Any]:
    value = attributes.get(name, [])
    return value if isinstance(value, list) else [value]


def _by_name(names: list[str | None], items: list[Any]) -> dict[str, Any]:
    """An item with no name of its own is keyed by its position, so that the order and the length are kept."""
    named: dict[str, Any] = {}
    for position, (name, item) in enumerate(zip(names, items, strict=True), 1):
        named[name if name and name not in named else f"[[{position}]]"] = item
    return named


def _from_numbers(stored: NDArray[Any], attributes: dict[str, Any]) -> Any:
    classes = _texts(attributes, "class")
    if "integer64" in classes:
        stored = np.ma.masked_equal(stored.view(np.int64), -(2**63))
    values = np.where(np.ma.getmaskarray(stored), NA_FROM_R, stored) if np.ma.is_masked(stored) else np.array(stored)
    if values.dtype.kind == "f":
        values[np.isnan(values)] = NA_FROM_R  # as stored, it is a signalling NaN, about which NumPy warns
    elif values.dtype.kind == "i":
        values = values.astype(np.int64)
    if "factor" in classes:
        values = values - 1
        if len(attributes.get("dim", ())) < 2:
            levels = ["<NA>" if level is None else level for level in _texts(attributes, "levels")]
            return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), pd.Index(levels))
    return values.reshape(attributes["dim"], order="F") if "dim" in attributes else values


def _from_list(items: list[Any], attributes: dict[str, Any]) -> Any:
    if items and "names" not in attributes:
        return items
    named = _by_name(_texts(attributes, "names"), items)
    if "data.frame" not in _texts(attributes, "class"):
        return named
    columns = {name: [item] if item is None or isinstance(item, str) else item for name, item in named.items()}
    if all(isinstance(item, list) or getattr(item, "ndim", 0) == 1 for item in columns.values()):
        return pd.DataFrame(columns)
    return named  # pandas has no place for a column that is a matrix


def _from_slots(slots: dict[str, Any]) -> Any:
    if not (match := _MATRIX_CLASS.fullmatch(slots.get("class", ""))):
        return Unreadable(f" is an R object of class {slots.get('class')}")
    element, structure, storage, other = match.groups()
    shape = (int(slots["Dim"][0]), int(slots["Dim"][1]))
    rows, columns, values = _stored_entries(slots, storage or other, shape)
    if slots.get("diag") == "U":
        diagonal, off = np.arange(shape[0]), rows != columns
        rows, columns, values = (
            np.r_[rows[off], diagonal],
            np.r_[columns[off], diagonal],
            np.r_[values[off], np.ones(shape[0])],
        )
    if structure == "s" or other in {"sy", "po", "sp", "pp"}:
        off = rows != columns
        rows, columns, values = np.r_[rows, columns[off]], np.r_[columns, rows[off]], np.r_[values, values[off]]
    matrix = scipy.sparse.csc_array((values.astype(float), (rows, columns)), shape=shape)
    if element != "d":
        matrix.data = np.minimum(matrix.data, 1)  # logical triplets that repeat are joined by "or"
    return matrix if storage or other == "di" else matrix.toarray()


def _stored_entries(slots: dict[str, Any], storage: str, shape: tuple[int, int]) -> tuple[NDArray[Any], ...]:
    if storage in {"C", "R", "T"}:
        outer: Any = np.repeat(np.arange(len(slots["p"]) - 1), np.diff(slots["p"])) if "p" in slots else None
        rows, columns = slots.get("i", outer), slots.get("j", outer)
        return rows, columns, slots.get("x", np.ones(len(rows)))
    values = slots["x"]
    if storage == "di":
        return np.arange(len(values)), np.arange(len(values)), values
    columns, rows = np.indices(shape[::-1]).reshape(2, -1)
    kept = {"U": rows <= columns, "L": rows >= columns, "": rows >= 0}[slots.get("uplo", "")]
    return rows[kept], columns[kept], values if storage in {"sp", "pp", "tp"} else values[kept]
