"""Entries of the data, in the few forms that a template can read, and reports on their way back."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse

from tmbpy import _core
from tmbpy.arrays import Array, NotNumbersError, is_frame, named_values, to_array, to_categorical, to_labels
from tmbpy.csv_files import stray_cell
from tmbpy.errors import InputError

#: R's missing integer, for templates that test for it.
NA_INTEGER = -(2**31)
# R_IsNA accepts both of these NaNs, but the integer macros only R's own: see abi/missing.hpp.
NA_FROM_R, _OTHER_MISSING = np.array([0x7FF80000000007A2, 0x7FF80001000007A2], np.uint64).view(float)
_DEEPEST = 50


@dataclass(frozen=True)
class Factor:
    codes: Array
    levels: int
    numbered: bool  # whether the codes could be mistaken for measurements, so that only integer macros may read them


@dataclass(frozen=True)
class Unreadable:
    reason: str  # continues a sentence that starts with the entry's name


@dataclass(frozen=True)
class Items:
    """A list. Only the template knows whether it stands for R's list, or for the rows of an array."""

    items: list["Value"]
    whole: Array | Factor | Unreadable
    names: tuple[str, ...] = ()  # of a data frame's columns


Value: TypeAlias = "Array | Factor | Unreadable | Items | str | scipy.sparse.csc_array[np.float64] | dict[str, Value]"


def to_value(given: Any, depth: int = 0) -> Value:
    """A copy, so that later changes to the user's objects have no effect."""
    if depth > _DEEPEST:
        raise InputError(f"the data are nested more than {_DEEPEST} deep; does a list contain itself?")
    if isinstance(given, Unreadable):
        return given
    if given is None:
        return Items([], Unreadable(" is None"))
    if isinstance(given, str):
        return str(given)
    if scipy.sparse.issparse(given):
        return _to_sparse(given)
    if isinstance(given, Mapping):
        return {name: to_value(item, depth + 1) for name, item in named_values("data", given).items()}
    if (factor := to_categorical(given)) is not None:
        return Factor(to_array(factor), len(factor.categories), pd.api.types.is_numeric_dtype(factor.categories))

    whole = _to_whole(given)
    if is_frame(given):
        columns = named_values("data", given)
        return Items([to_value(column, depth + 1) for column in columns.values()], whole, tuple(columns))
    if isinstance(given, np.ndarray) and given.dtype.kind == "U" and given.ndim <= 1:
        return str(given.item()) if given.size == 1 else Items([str(item) for item in given], whole)
    if isinstance(given, list | tuple) and (not isinstance(whole, np.ndarray) or whole.ndim > 1 or not given):
        return Items([to_value(item, depth + 1) for item in given], whole)
    return whole


def _to_whole(given: Any) -> Array | Factor | Unreadable:
    try:
        return to_array(given).copy(order="F")
    except NotNumbersError as error:
        if (labels := to_labels(given)) is None:
            return Unreadable(stray_cell(given) or str(error))
    spellings: dict[str, str] = {}
    for label in labels.categories:
        plain = re.sub(r"[\s\0\u200b\ufeff]|\.$", "", unicodedata.normalize("NFKC", label).casefold())
        if (other := spellings.setdefault(plain, label)) != label:
            return Unreadable(
                f" has both {other[:40]!a} and {label[:40]!a}; spell them alike, or make it a factor if they differ"
            )
    return Factor(to_array(labels), len(labels.categories), numbered=True)


def _to_sparse(given: Any) -> Value:
    if given.ndim == 1:
        return _to_whole(given.toarray())
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        return Unreadable(f" is a sparse array of type {given.dtype} and shape {given.shape}")
    matrix = scipy.sparse.csc_array(given, dtype=float, copy=True)
    matrix.check_format(full_check=True)
    matrix.sum_duplicates()
    return matrix


def as_numbers(value: "Value | None") -> Array | None:
    """The entry as an array of measurements, if it is one."""
    whole = value.whole if isinstance(value, Items) else value
    return np.asarray(whole) if isinstance(whole, np.ndarray | np.floating) else None


def same_numbers(first: "Value | None", second: "Value | None") -> bool:
    a, b = as_numbers(first), as_numbers(second)
    return a is not None and b is not None and np.array_equal(a, b, equal_nan=True)


def with_r_missing(values: Array) -> Array:
    missing = np.isnan(values) & (values.view(np.uint64) != NA_FROM_R.view(np.uint64))
    return np.where(missing, _OTHER_MISSING, values) if missing.any() else values


def to_datum(value: Value) -> _core.Datum:
    datum = _core.Datum()
    match value:
        case np.ndarray():
            datum.stored_values, datum.shape = with_r_missing(value), value.shape
        case Factor():
            datum = to_datum(value.codes)
            datum.levels, datum.coded = value.levels, value.numbered
        case Unreadable():
            datum.unreadable = value.reason
        case Items():
            datum = to_datum(value.whole)
            datum.is_list, datum.items = True, [to_datum(item) for item in value.items]
            datum.names = list(value.names)
        case str():
            datum.text, datum.unreadable = value, f" is the text {value[:40]!r}"
        case dict():
            datum = to_datum(Items(list(value.values()), Unreadable(" is a mapping"), tuple(value)))
        case _:
            datum = to_datum(value.data)
            datum.shape, datum.unreadable = value.shape, " is a sparse matrix"
            datum.column_starts, datum.rows = value.indptr.tolist(), value.indices.tolist()
    return datum


def from_datum(datum: _core.Datum) -> Any:
    if datum.is_list:
        items = [from_datum(item) for item in datum.items]
        return dict(zip(datum.names, items, strict=True)) if datum.names else items
    if starts := datum.column_starts:
        return scipy.sparse.csc_array((datum.stored_values, datum.rows, starts), shape=(datum.shape[0], datum.shape[1]))
    return datum.text if datum.unreadable else datum.stored_values.reshape(datum.shape, order="F")[()]
