"""The case study's records: a user's CSV file, or the simulated stand-in."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from tmbpy import InputError

STAND_IN = Path(__file__).parent / "stand_in.csv"
#: What the stand-in was simulated from.
STAND_IN_TRUTH = {
    "mu_alpha": 2,
    "mu_theta": 18,
    "mu_omega": 3.8,
    "phi_alpha": 0.35,
    "phi_theta": 0.5,
    "log_sigma_alpha": -1.72,
    "log_sigma_theta": 3,
    "rho": -0.728,
}
_COUNT = r"\+?\d{1,9}(\.0{1,2})?"  # "1.000" could be a thousand
#: What each column's cells must look like, and how to say so.
_COLUMNS = {
    "year": (r"-?\d{1,9}(\.0{1,2})?", "a whole number"),
    "laying_date": (
        r"[-+]?(\d{1,9}\.?\d*|\.\d+)([eE][-+]?\d{1,2})?",
        "a number of days from the same date each year, with a point for any decimals",
    ),
    "fledglings": (_COUNT, "a count"),
}
_FEWEST_YEARS, _LONGEST_GAP = 3, 100


@dataclass(frozen=True)
class Broods:
    table: pd.DataFrame
    is_stand_in: bool
    description: str

    @classmethod
    def read(cls, path: Path | None = None, drop_zeros: bool = False) -> Self:
        table = _read(path.expanduser() if path else STAND_IN)
        zeros = table["fledglings"] == 0
        table = table[~zeros].reset_index(drop=True) if drop_zeros else table
        years = table["year"].drop_duplicates().sort_values(ignore_index=True)
        if len(years) < _FEWEST_YEARS:
            raise InputError(f"{path} has broods from {len(years)} years, and the case study needs {_FEWEST_YEARS}")
        if (gaps := years.diff()).max() > _LONGEST_GAP:
            after = int(gaps.argmax())
            raise InputError(
                f"in {path}, year jumps from {years[after - 1]:.0f} to {years[after]:.0f}; is one mistyped?"
            )
        if zeros.all():
            raise InputError(f"no brood in {path} has any fledglings")
        source = path or "a SIMULATED stand-in, since the paper's great tit records are not openly licensed"
        description = (
            f"The case study runs on {source}. It uses {len(table)} broods from {len(years)} years; "
            f"the {zeros.sum()} with no fledglings are {'left out' if drop_zeros else 'among them'}."
        )
        return cls(table, path is None, description)


def _read(path: Path) -> pd.DataFrame:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    (_, header), *rows = _rows(path, text)
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise InputError(f"{path} has {header.count(name)} columns called {name}")
    records = []
    for line, cells in rows:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise InputError(f"line {line} of {path} has {len(cells)} cells, but the header has {len(header)}")
        record = {name: cells[header.index(name)] for name in _COLUMNS}
        for name, (pattern, meaning) in _COLUMNS.items():
            if not re.fullmatch(pattern, record[name]):
                found = repr(record[name][:40]) if record[name] else "empty"
                raise InputError(f"on line {line} of {path}, {name} is {found}, but must be {meaning}")
        records.append(list(map(float, record.values())))
    return pd.DataFrame(records, columns=list(_COLUMNS))


def _rows(path: Path, text: str) -> list[tuple[int, list[str]]]:
    """The header and the rows below it that are not empty, with their line numbers."""
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        rows: list[tuple[int, list[str]]] = []
        try:
            for cells in ([cell.strip() for cell in row] for row in reader):
                if rows and any(cells):
                    rows.append((reader.line_num, cells))
                elif not rows and set(names := [_column_name(cell) for cell in cells]) >= _COLUMNS.keys():
                    rows.append((reader.line_num, names))
        except csv.Error as error:
            if rows:
                raise InputError(f"{path} has a stray quotation mark after line {rows[-1][0]}: {error}") from None
        if rows:
            return rows
    first = text.strip().partition("\n")[0][:80]
    raise InputError(
        f"{path} needs a header with the columns year, laying_date and fledglings, separated by commas, semicolons "
        f"or tabs, but {f'starts with {first!r}' if first else 'is empty'}"
    )


def _column_name(cell: str) -> str:
    return re.sub(r"[\s._-]+", "_", cell.casefold())
