"""Results as tables, with a row for each element of each parameter and ADREPORT."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from tmbpy.arrays import Array
from tmbpy.errors import InputError, listed, suggestion
from tmbpy.inputs import name_list
from tmbpy.problem import Problem

_LONGEST_SHOWN = 12


def quantity_table(problem: Problem, columns: Mapping[str, Array]) -> pd.DataFrame:
    """The columns are flat, in the problem's order. The random effects, which are many, are moved to the end."""
    table = pd.DataFrame({**columns, "kind": problem.kinds}, index=problem.labels)
    return table.take(
        np.concatenate([np.flatnonzero(problem.kinds == kind) for kind in ("fixed", "derived", "random")])
    )


def headline_rows(table: pd.DataFrame) -> "pd.Series[bool]":
    """The fixed effects and the short ADREPORTs; or everything, if there are none."""
    sizes = table["kind"].groupby(_names(table)).transform("size")
    chosen = (table["kind"] == "fixed") | ((table["kind"] == "derived") & (sizes <= _LONGEST_SHOWN))
    return chosen if chosen.any() else ~chosen


def brief(table: pd.DataFrame) -> str:
    """The headline rows as text, and the names of the rest."""
    if table.empty:
        return ""
    chosen = headline_rows(table)
    text = as_text(table[chosen].drop(columns="kind"))
    return text if chosen.all() else f"{text}\nsummary() also has {listed(_names(table[~chosen]).unique())}"


def as_text(table: pd.DataFrame, missing: str = "-") -> str:
    return table.to_string(float_format="{:.5g}".format, na_rep=missing, max_rows=80, min_rows=60)


def element_positions(problem: Problem, names: Iterable[str] | None) -> dict[str, int]:
    """By label, for whole quantities or single elements. The default is the free fixed effects."""
    if names is None:
        positions = list(problem.input_elements[problem.fixed if problem.fixed.size else problem.random])
    else:
        positions, labels = [], pd.Index(problem.labels)
        for name in name_list(names):
            if not len(found := np.flatnonzero((labels == name) | labels.str.startswith(f"{name}["))):
                raise InputError(f"there is no parameter or ADREPORT {name!r}{suggestion(name, problem.shapes)}")
            positions += list(found)
    return {problem.labels[position]: int(position) for position in positions}


def _names(table: pd.DataFrame) -> "pd.Index[str]":
    return table.index.str.replace(r"\[[\d, ]+\]$", "", regex=True)
