"""Turns the user's values into arrays of doubles."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmbpy.errors import InputError

Array: TypeAlias = NDArray[np.float64]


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


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns")


def to_array(value: Any) -> Array:
    """Categories become their 0-based codes, and missing values NaN."""
    if (factor := to_categorical(value)) is not None:
        return np.where(factor.codes < 0, np.nan, factor.codes)
    try:
        array = np.asarray(value)
    except ValueError:
        raise NotNumbersError(" has rows of different lengths") from None
    if array.dtype.kind in "OUS":
        array = _from_objects(array)
    elif array.dtype.kind not in "biuf":
        raise NotNumbersError(f" holds values of type {array.dtype}")
    numbers = array.astype(float, copy=False)
    return np.where(np.ma.getmaskarray(value), np.nan, numbers) if isinstance(value, np.ma.MaskedArray) else numbers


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
    """The entries of a mapping, or the columns of a pandas or polars data frame."""
    if values is None:
        return {}
    if isinstance(values, Mapping):
        return {str(name): value for name, value in values.items()}
    if is_frame(values):
        return {str(name): values[name] for name in values.columns}
    raise TypeError(f"{argument} must be a mapping from names to values, not a {type(values).__name__}")
