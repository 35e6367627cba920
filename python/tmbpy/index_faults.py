"""Traces an index or a size that a template stopped at back to the user's entries."""

import re

import numpy as np

from tmbpy.arrays import Array
from tmbpy.errors import listed
from tmbpy.inputs import Inputs
from tmbpy.values import Factor, as_numbers


def index_faults(message: str, inputs: Inputs) -> list[str]:
    """`message` is a TemplateError's, whose second line quotes the template."""
    fault, _, code = message.partition("\n")
    if "out of range" not in fault and "sizes do not match" not in fault:
        return []
    arrays = {
        (f"{argument}[{name!r}]", name): numbers
        for argument, entries in (("data", inputs.data), ("parameters", inputs.parameters))
        for name, value in entries.items()
        if (numbers := value.codes if isinstance(value, Factor) else as_numbers(value)) is not None and numbers.ndim
    }
    words = set(re.findall(r"\w+", code))
    on_line = {label: numbers for (label, name), numbers in arrays.items() if name in words}
    found = []
    if outside := re.search(r"(?<!from) (?:index|row|column) (-?\d+) is out of range for size (\d+)", fault):
        index, size = map(int, outside.groups())
        # An entry that the line does not name is suspected only if it spans just what indices from 1 would.
        elsewhere = {label: x for (label, _), x in arrays.items() if x.size and (x.min(), x.max()) == (1, size)}
        found = _holders(on_line, index, size) or _holders(elsewhere, index, size)
    if on_line:
        found.append(listed(f"{label} has {_extent(numbers)}" for label, numbers in on_line.items()))
    return found


def _holders(arrays: dict[str, Array], index: int, size: int) -> list[str]:
    found = []
    for label, numbers in arrays.items():
        if label.startswith("data") and index in numbers and np.array_equal(numbers, np.trunc(numbers)):
            from_one = numbers.min() >= 1 and numbers.max() == size
            found.append(
                f"{label}{np.argwhere(numbers == index)[0].tolist()} is {index}"
                + "; if that entry counts from 1, subtract 1 from it" * bool(from_one)
            )
    return found


def _extent(numbers: Array) -> str:
    return f"length {numbers.size}" if numbers.ndim == 1 else f"shape {numbers.shape}"
