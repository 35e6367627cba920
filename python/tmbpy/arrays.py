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


def to_array(value: Any) -> Array:
    """Categories become their 0-based codes, and missing values NaN."""
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        codes = pd.Categorical(value).codes
        return np.where(codes < 0, np.nan, codes)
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
    if hasattr(values, "columns"):
        return {str(name): values[name] for name in values.columns}
    raise TypeError(f"{argument} must be a mapping from names to values, not a {type(values).__name__}")
