"""The case study's records: a user's CSV file, or the simulated stand-in."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from tmbpy import InputError, read_csv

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
#: For each column: whether it has whole numbers, their least, and how to say so.
_COLUMNS = {
    "year": (True, -np.inf, "a whole number"),
    "laying_date": (False, -np.inf, "a number of days from the same date each year"),
    "fledglings": (True, 0, "a count"),
}
_LARGEST = 1e9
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
    table = read_csv(path, skip_empty_rows=True).rename(columns=lambda name: re.sub(r"[\s._-]+", "_", name.casefold()))
    for name, (is_whole, least, meaning) in _COLUMNS.items():
        if list(table).count(name) != 1:
            raise InputError(
                f"{path} needs a header with year, laying_date and fledglings, once each, "
                f"but has {', '.join(table.columns)[:200]}"
            )
        for line, cell in table[name].items():
            if isinstance(cell, str) or not (least <= cell and abs(cell) < _LARGEST) or (is_whole and cell % 1):
                found = "missing" if pd.isna(cell) else repr(cell)[:40]
                raise InputError(f"on line {line} of {path}, {name} is {found}, but must be {meaning}")
    return table[list(_COLUMNS)].astype(float).reset_index(drop=True)
