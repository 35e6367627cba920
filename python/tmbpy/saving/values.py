"""Data and REPORTs in a saved file."""

from typing import Any

import numpy as np
import scipy.sparse

from tmbpy.saving.archive import Part
from tmbpy.values import Factor, Items, Unreadable


def describe_value(value: Any) -> dict[str, Any] | None:
    match value:
        case None:
            return None
        case np.ndarray() | float():
            return {"type": "array", "values": np.asarray(value, float)}
        case str():
            return {"type": "text", "text": value}
        case dict():
            return {"type": "mapping", "entries": {name: describe_value(item) for name, item in value.items()}}
        case list():
            return {"type": "list", "items": [describe_value(item) for item in value]}
        case Items():
            items = [describe_value(item) for item in value.items]
            return {"type": "list", "items": items, "names": value.names, "as_array": describe_value(value.whole)}
        case Factor():
            return {"type": "factor", "codes": value.codes, "levels": value.levels, "integers_only": value.numbered}
        case Unreadable():
            return {"type": "unreadable", "reason": value.reason}
    return {"type": "sparse", "shape": value.shape, "values": value.data, "rows": value.indices, "starts": value.indptr}


def read_value(part: Part, reported: bool = False) -> Any:
    """A REPORT has Python's own lists and scalars, where the data have the forms in tmbpy.values."""
    if reported and not part.present:
        return None
    match part["type"].text():
        case "array":
            values = part["values"].array()
            return values[()] if reported else values
        case "text":
            return part["text"].text()
        case "mapping":
            return {name: read_value(item, reported) for name, item in part["entries"].entries().items()}
        case "list":
            items = [read_value(item, reported) for item in part["items"].items()]
            if reported:
                return items
            names, whole = tuple(part["names"].texts()), read_value(part["as_array"])
            part["names"].require(len(names) in (0, len(items)), "empty, or a name for each item")
            part["as_array"].require(isinstance(whole, np.ndarray | Factor | Unreadable), "an array or unreadable")
            return Items(items, whole, names)
        case "factor":
            return Factor(part["codes"].array(), part["levels"].whole(), part["integers_only"].flag())
        case "unreadable":
            return Unreadable(part["reason"].text())
    return read_sparse(part)


def read_sparse(part: Part) -> "scipy.sparse.csc_array[np.float64]":
    part["type"].require(part["type"].text() == "sparse", "a known type")
    height, width = part["shape"].shape()
    values, starts = part["values"].array([None]), part["starts"].array([width + 1], int)
    # SciPy does not look at the order if the last is zero.
    part["starts"].require((np.diff(starts) >= 0).all() and starts[-1] == len(values), "rising to the values' number")
    matrix = scipy.sparse.csc_array((values, part["rows"].array(values.shape, int), starts), shape=(height, width))
    matrix.check_format(full_check=True)
    return matrix
