"""Tables as text. What could be read in two ways is refused, with its line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmbpy.arrays import Array, is_label
from tmbpy.errors import InputError
from tmbpy.resources import FilePath

Decimal: TypeAlias = Literal[".", ","]
Integers: TypeAlias = NDArray[np.intp]
Texts: TypeAlias = NDArray[np.object_]


def _number_with(marks: str) -> re.Pattern[str]:
    mark = f"[{marks}]" if marks else "(?!)"
    return re.compile(rf"[-+]?+(?:\d++(?:{mark}\d*+)?+|{mark}\d++)(?:[eE][-+]?\d+)?+", re.ASCII)


_MISSING = ("", "na", "<na>", "n/a", "#n/a", "nan", "null", ".")
_WORDS = dict.fromkeys(_MISSING, np.nan) | {"true": 1, "false": 0, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf}
_NUMBER = _number_with(".,")
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SUMMARY = re.compile(r"(grand |sub-?)?(totals?|sum|mean|average):?", re.IGNORECASE)
_SAMPLED_ROWS = 100


class _Rows:
    """Every cell in one array, since an object for each row takes longer than most fits."""

    def __init__(self, path: object, text: str, separator: str) -> None:
        reader, cells, ends, lines = _reader(text, separator, True), [], [0], [0]
        try:
            for row in reader:
                cells += row
                ends.append(len(cells))
                lines.append(reader.line_num)
        except csv.Error as error:
            raise InputError(f"{path} has a stray quotation mark on or after line {lines[-1] + 1}: {error}") from None
        self.cells = np.fromiter(map(str.strip, cells), object, len(cells))
        edges, self.lines = np.array(ends), np.array(lines[:-1]) + 1
        self.starts, self.widths = edges[:-1], np.diff(edges)
        filled = np.append(-1, np.flatnonzero(self.cells))
        #: Each row's width without the empty cells at its end.
        self.used = np.maximum(filled[np.searchsorted(filled, edges[1:]) - 1] + 1 - self.starts, 0)

    def row(self, number: int) -> list[str]:
        return list(self.cells[self.starts[number] :][: self.widths[number]])

    def column(self, rows: Integers, position: int) -> Texts:
        return np.asarray(self.cells[self.starts[rows] + position])


def read_csv(path: FilePath, *, decimal: Decimal | None = None, skip_empty_rows: bool = False) -> pd.DataFrame:
    """A UTF-8 table with a header, as a data frame whose index is the line in the file.

    Commas, semicolons, tabs or spaces may separate the cells. A cell that is not a number stays text, as does one such
    as 1,234 if neither the other numbers nor `decimal` tell which mark is the decimal one. A row of empty cells within
    the table could be a missing observation, so it is an error without `skip_empty_rows`.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', but is {decimal!r}")
    try:
        text = Path(path).expanduser().read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    separator, width = _layout(text)
    rows = _Rows(path, text, separator)
    header, body = _table(path, rows, width)
    positions = _named_columns(path, rows.row(header), rows.lines[header])
    records = _records(path, rows, body, max(positions.values()) + 1, width == 1, skip_empty_rows)

    columns = {name: rows.column(records, position) for name, position in positions.items()}
    marks = {name: _decimal_marks(cells) for name, cells in columns.items()}
    of_file = set().union(*marks.values()) or ({"."} if separator in ", " else set())
    values = {name: _values(cells, {decimal} if decimal else marks[name] or of_file) for name, cells in columns.items()}
    table = pd.DataFrame(values, pd.Index(rows.lines[records], name="line"))
    table.attrs["csv"] = str(path)
    return table


def stray_cell(column: Any) -> str | None:
    """If this is a column from `read_csv` with text among its numbers: where, as a sentence without its subject."""
    if not (isinstance(column, pd.Series) and "csv" in column.attrs and column.index.name == "line"):
        return None
    texts = [(line, cell) for line, cell in column.items() if isinstance(cell, str)]
    if not texts:
        return None
    line, cell = min(texts, key=lambda each: is_label(each[1]))
    reason = "which is not a number"
    if _PERHAPS_THOUSANDS.fullmatch(cell):
        reason = "whose mark could separate decimals or thousands; give the decimal mark, or remove the other"
    elif cell.isdecimal():
        reason = "among whole numbers that are too long to tell apart as numbers; if they are labels, make it a factor"
    elif _NUMBER.fullmatch(cell):
        reason = "whose decimal mark is not that of the others"
    return f" has {cell[:40]!r} on line {line} of {column.attrs['csv']}, {reason}"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-=+@]|[\t\r]", cell) else cell

    texts = {str(name): table[name].map(inert) for name in table.select_dtypes(exclude=["number", "bool"])}
    table.assign(**texts).rename(columns=inert).to_csv(
        path, index=False, quoting=csv.QUOTE_NONNUMERIC, errors="replace"
    )


def _reader(text: str, separator: str, strict: bool) -> Any:
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _layout(text: str) -> tuple[str, int]:
    """The separator that cuts the most rows into one number of cells, and that number."""
    found: list[tuple[int, str, int]] = []
    for separator in "\t;, ":
        try:
            widths = Counter(map(len, islice(filter(None, _reader(text, separator, False)), _SAMPLED_ROWS)))
        except csv.Error:
            continue
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
        if width > 1 and not (separator == " " and found):
            found.append((count, separator, width))
    return max(found, key=lambda each: each[0])[1:] if found else (",", 1)


def _table(path: object, rows: _Rows, width: int) -> tuple[int, Integers]:
    """The header, and the rows from there to the last that has anything. A title fills only its first cell."""
    filled = np.flatnonzero(rows.used)
    if not filled.size:
        raise InputError(f"{path} is empty")
    header = filled[0] if width == 1 else filled[np.argmax(rows.used[filled] > 1)]
    if header == filled[-1]:
        raise InputError(f"{path} has no rows below its header, which is on line {rows.lines[header]}")
    return int(header), np.arange(header + 1, filled[-1] + 1)


def _named_columns(path: object, header: list[str], line: int) -> dict[str, int]:
    """Columns without a name are left out, as are the row names that R and pandas write."""
    names = list(filter(None, header))
    if all(_NUMBER.fullmatch(name) or name.casefold() in _MISSING for name in names):
        raise InputError(
            f"{path} needs a header that names its columns, but line {line} has numbers. If a single name stands "
            "above it, look for decimal commas or row names"
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path} has {count} columns called {name!r}, on line {line}")
    return {name: position for position, name in enumerate(header) if name}


def _records(path: object, rows: _Rows, body: Integers, width: int, single: bool, skip_empty: bool) -> Integers:
    is_blank_line = (rows.widths[body] < 2) & (not single)
    records: Integers = body[(rows.used[body] > 0) | ~(is_blank_line | skip_empty)]
    used, widths = rows.used[records], rows.widths[records]
    for faulty in records[(used == 0) | (used > width) | (widths < width)]:
        line, count = rows.lines[faulty], rows.widths[faulty]
        if not rows.used[faulty]:
            raise InputError(
                f"line {line} of {path} is empty, and could be a gap or a missing observation. Write NA in its "
                "cells, delete it, or use the option to skip empty rows"
            )
        hint = "; look for decimal commas, or row names without a heading" if count > width else ""
        raise InputError(f"line {line} of {path} has {count} cells, but the header has {width}{hint}")
    position, label = next((position, cell) for position, cell in enumerate(rows.row(records[-1])) if cell)
    if _SUMMARY.fullmatch(label) and label not in rows.column(records[:-1], position):
        line = rows.lines[records[-1]]
        raise InputError(f"line {line} of {path} starts with {label!r}, like a summary of the others; delete it")
    return records


def _decimal_marks(cells: Texts) -> set[str]:
    """Those that some number uses where no separator of thousands could stand."""
    return {
        mark
        for mark in ".,"
        if any(_NUMBER.fullmatch(cell) and not _PERHAPS_THOUSANDS.fullmatch(cell) for cell in cells if mark in cell)
    }


def _values(cells: Texts, marks: set[str]) -> Any:
    """Numbers, or objects if some cell stays text. Unless the mark is known, a number that has one stays text."""
    pattern = _number_with("".join(marks) if len(marks) == 1 else "")
    is_number = np.fromiter(map(pattern.fullmatch, cells), bool, len(cells))
    written = [cell.replace(",", ".") for cell in cells[is_number]] if "," in marks else cells[is_number]
    numbers = np.zeros(len(cells))
    numbers[is_number] = written
    if _merges_long_numbers(cells, numbers):
        is_number[:] = False
    others = [_WORDS.get(cell.casefold(), cell) for cell in cells[~is_number]]
    values = numbers.astype(object if str in map(type, others) else float)
    values[~is_number] = np.array(others, object)
    is_whole = values.dtype == float and np.all((values == np.trunc(values)) & (abs(values) < 2**53))
    return values.astype(np.int64) if is_whole else values


def _merges_long_numbers(cells: Texts, numbers: Array) -> bool:
    """Tags of 16 digits or more can round to one double, which would join their groups."""
    tags = {cell.lstrip("0") for cell in cells[numbers >= 2**53] if cell.isdecimal()}
    return len(set(map(float, tags))) < len(tags)
