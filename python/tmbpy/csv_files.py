"""Tables as text. What could be read in two ways is refused, with its line."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from tmbpy.arrays import is_label
from tmbpy.errors import InputError

Decimal: TypeAlias = Literal[".", ","]

_MISSING = ("", "na", "<na>", "n/a", "#n/a", "nan", "null", ".")
_WORDS = dict.fromkeys(_MISSING, np.nan) | {"true": 1, "false": 0, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SUMMARY = re.compile(r"(grand |sub-?)?(totals?|sum|mean|average):?", re.IGNORECASE)
_SAMPLED_ROWS = 100


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_csv(
    path: str | os.PathLike[str], *, decimal: Decimal | None = None, skip_empty_rows: bool = False
) -> pd.DataFrame:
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
    header, *rows = _table(path, _rows(path, text, separator), width)
    positions = _named_columns(path, header)
    rows = _records(path, rows, positions.values(), width == 1, skip_empty_rows)

    columns = {name: [row.cells[position] for row in rows] for name, position in positions.items()}
    marks = {name: _decimal_marks(cells) for name, cells in columns.items()}
    of_file = set().union(*marks.values()) or ({"."} if separator in ", " else set())
    values = {name: _values(cells, {decimal} if decimal else marks[name] or of_file) for name, cells in columns.items()}
    table = pd.DataFrame(values, pd.Index([row.line for row in rows], name="line"))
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


def _rows(path: object, text: str, separator: str) -> list[_Row]:
    reader, rows, line = _reader(text, separator, True), [], 1
    try:
        for cells in reader:
            rows.append(_Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path} has a stray quotation mark on or after line {line}: {error}") from None
    return rows


def _table(path: object, rows: list[_Row], width: int) -> list[_Row]:
    """From the header to the last row that has anything. A title above a table fills only its first cell."""
    filled = [number for number, row in enumerate(rows) if any(row.cells)]
    if not filled:
        raise InputError(f"{path} is empty")
    first = next((number for number in filled if width == 1 or any(rows[number].cells[1:])), filled[0])
    if first == filled[-1]:
        raise InputError(f"{path} has no rows below its header, which is on line {rows[first].line}")
    return rows[first : filled[-1] + 1]


def _named_columns(path: object, header: _Row) -> dict[str, int]:
    """Columns without a name are left out, as are the row names that R and pandas write."""
    names = list(filter(None, header.cells))
    if all(_NUMBER.fullmatch(name) or name.casefold() in _MISSING for name in names):
        raise InputError(
            f"{path} needs a header that names its columns, but line {header.line} has numbers. If a single name "
            "stands above it, look for decimal commas or row names"
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path} has {count} columns called {name!r}, on line {header.line}")
    return {name: position for position, name in enumerate(header.cells) if name}


def _records(path: object, rows: list[_Row], named: Iterable[int], single: bool, skip_empty: bool) -> list[_Row]:
    width, records = max(named) + 1, []
    for row in rows:
        if not any(row.cells):
            is_blank_line = len(row.cells) < 2 and not single
            if is_blank_line or skip_empty:
                continue
            raise InputError(
                f"line {row.line} of {path} is empty, and could be a gap or a missing observation. Write NA in its "
                "cells, delete it, or use the option to skip empty rows"
            )
        if len(row.cells) < width or any(row.cells[width:]):
            hint = "; look for decimal commas, or row names without a heading" * (len(row.cells) > width)
            raise InputError(f"line {row.line} of {path} has {len(row.cells)} cells, but the header has {width}{hint}")
        records.append(row)
    *earlier, last = records
    position, label = next((position, cell) for position, cell in enumerate(last.cells) if cell)
    if _SUMMARY.fullmatch(label) and all(row.cells[position] != label for row in earlier):
        raise InputError(f"line {last.line} of {path} starts with {label!r}, like a summary of the others; delete it")
    return records


def _decimal_marks(cells: list[str]) -> set[str]:
    """Those that some number uses where no separator of thousands could stand."""
    return {
        mark
        for mark in ".,"
        if any(mark in cell and _NUMBER.fullmatch(cell) and not _PERHAPS_THOUSANDS.fullmatch(cell) for cell in cells)
    }


def _values(cells: list[str], marks: set[str]) -> Any:
    foreign = {".", ","} - marks if len(marks) == 1 else {".", ","}

    def value(cell: str) -> float | str:
        if _NUMBER.fullmatch(cell) and foreign.isdisjoint(cell):
            return float(cell.replace(",", "."))
        return _WORDS.get(cell.casefold(), cell)

    by_cell = {cell: value(cell) for cell in set(cells)}
    values = np.array([by_cell[cell] for cell in cells], object)
    if any(isinstance(each, str) for each in by_cell.values()):
        return values
    numbers = values.astype(float)
    return numbers.astype(np.int64) if np.all((numbers == np.trunc(numbers)) & (abs(numbers) < 2**53)) else numbers
