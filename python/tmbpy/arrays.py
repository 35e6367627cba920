"""Turns the user's values into arrays of doubles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmbpy.errors import InputError

Array: TypeAlias = NDArray[np.float64]

_QUANTITY = re.compile(r"\W*\d[\W\d]*([eE][-+]?\d+|\s.*)?", re.DOTALL)


class NotNumbersError(Exception):
    """Its message continues a sentence that starts with the value's name."""


def to_categorical(value: Any) -> "pd.Categorical[Any] | None":
    """Of a pandas or polars column that has categories. Those that polars leaves unordered are sorted, as by R."""
    dtype: Any = getattr(value, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.Categorical(value)
    if type(dtype).__module__.startswith("polars") and (kind := type(dtype).__name__) in {"Categorical", "Enum"}:
        return pd.Categorical(value.to_list(), categories=dtype.categories.to_list() if kind == "Enum" else None)
    return None


def is_label(text: str) -> bool:
    """Whether it is a name, such as "north" or "1A", and not a quantity such as "1,5", "<2", "3e8" or "12 kg"."""
    return not _QUANTITY.fullmatch(text)


def to_labels(value: Any) -> "pd.Categorical[Any] | None":
    """Of a column or list that has nothing but names and missing values. The categories are sorted."""
    if not (isinstance(value, list | tuple) or len(getattr(value, "shape", ())) == 1):
        return None
    column = np.fromiter(value, object, len(value))
    present = column[pd.notna(column)]
    if not (present.size and all(isinstance(item, str) for item in present) and all(map(is_label, set(present)))):
        return None
    return pd.Categorical([unicodedata.normalize("NFC", item) if isinstance(item, str) else None for item in column])


def is_frame(value: Any) -> bool:
    return hasattr(value, "shape") and hasattr(value, "columns")


def to_array(value: Any) -> Array:
    """Categories become their 0-based codes, and missing values NaN."""
    if (factor := to_categorical(value)) is not None:
        return np.where(factor.codes < 0, np.nan, factor.codes)
    if is_frame(value):
        return _from_frame(value)
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biufO":
        return np.where(np.ma.getmaskarray(value), np.nan, to_array(value.filled(0)))
    if isinstance(value, list | tuple) and np.ma.MaskedArray in set(map(type, value)):
        value = [item.tolist() if isinstance(item, np.ma.MaskedArray) else item for item in value]  # masked is None
    try:
        array = np.asarray(value)
    except ValueError:
        raise NotNumbersError(" has rows of different lengths") from None
    if array.dtype.kind in "OUS":
        array = _from_objects(np.asarray(value, object))
    elif array.dtype.kind not in "biuf":
        raise NotNumbersError(f" holds values of type {array.dtype}")
    return array.astype(float, copy=False)


def _from_frame(frame: Any) -> Array:
    """Column by column, since polars would turn dates into numbers to give them all one type."""
    columns = []
    for name, column in named_values("a data frame", frame).items():
        try:
            columns.append(to_array(np.asarray(column)))  # a categorical's values, not its codes
        except NotNumbersError as error:
            raise NotNumbersError(f"[{name!r}]{error}") from None
    return np.column_stack(columns) if columns else np.empty((len(frame), 0))


def _from_objects(array: NDArray[Any]) -> Array:
    """Text is refused even if it looks like a number: "1.234" is not the same number to everyone."""
    numbers = np.empty(array.shape)
    for index, item in np.ndenumerate(array):
        place = str(list(index)) if index else ""
        if isinstance(item, str | bytes):
            raise NotNumbersError(f"{place} is the text {str(item)[:40]!r}")
        try:
            numbers[index] = np.nan if item is None or item is pd.NA else float(item)
        except (TypeError, ValueError, OverflowError):
            raise NotNumbersError(f"{place} is a {type(item).__name__}") from None
    return numbers


def named_array(label: str, value: Any) -> Array:
    try:
        return to_array(value)
    except NotNumbersError as error:
        raise InputError(f"numbers are needed, but {label}{error}") from None


def named_values(argument: str, values: Any) -> dict[str, Any]:
    """The entries of a mapping, or the columns of a pandas or polars data frame or of a structured array."""
    if values is None:
        return {}
    if isinstance(values, Mapping):
        return {str(name): value for name, value in values.items()}
    if is_frame(values):
        if repeated := [name for name, count in Counter(map(str, values.columns)).items() if count > 1]:
            raise InputError(f"{argument} has several columns called {repeated[0]!r}")
        return {str(name): values[name] for name in values.columns}
    if isinstance(values, np.ndarray) and values.dtype.names:
        return {name: values[name] for name in values.dtype.names}
    raise TypeError(f"{argument} must be a mapping from names to values, not a {type(values).__name__}")
