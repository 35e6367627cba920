"""Results as tables, with a row for each element of each parameter and ADREPORT."""

import html
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
    shown, rest = _abridged(table)
    return "\n".join([as_text(shown), *rest])


def brief_html(heading: Sequence[str], table: pd.DataFrame) -> str:
    """The same for a notebook, below a heading."""
    return as_html(heading, *_abridged(table))


def as_html(heading: Sequence[str], table: pd.DataFrame, footing: Sequence[str] = ()) -> str:
    """The heading's first line is the verdict. Names stay text, for MathJax too."""
    verdict, *lines = map(html.escape, heading)
    rows = (
        ""
        if table.empty
        else table.to_html(float_format="{:.5g}".format, na_rep="-", max_rows=80, border=0, escape=True)
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{"<br>".join([f"<strong>{verdict}</strong>", *lines])}</p>'
        f"{rows}{''.join(f'<p>{html.escape(line)}</p>' for line in footing)}</div>"
    )


def _abridged(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if table.empty:
        return table, []
    chosen = headline_rows(table)
    rest = [] if chosen.all() else [f"summary() also has {listed(_names(table[~chosen]).unique())}"]
    return table[chosen].drop(columns="kind"), rest


def as_text(table: pd.DataFrame, missing: str = "-") -> str:
    return table.to_string(float_format="{:.5g}".format, na_rep=missing, max_rows=80, min_rows=60)


def elements(problem: Problem, name: str) -> NDArray[np.intp]:
    """The flat positions of a quantity, in its shape, or of a part of it such as "u[2, 0]" or "u[-1]"."""
    indexed = re.fullmatch(r"(.+)\[(-?\d+(?:, *-?\d+)*)\]", name) if name not in problem.shapes else None
    whole, index = (indexed[1], tuple(map(int, indexed[2].split(",")))) if indexed else (name, ())
    start = 0
    for candidate, shape in problem.shapes.items():
        if candidate == whole:
            try:
                return np.asarray(np.arange(start, start + math.prod(shape)).reshape(shape, order="F")[index])
            except (IndexError, OverflowError):
                raise InputError(f"there is no {name}, since {whole} has shape {shape}") from None
        start += math.prod(shape)
    raise InputError(f"there is no parameter or ADREPORT {name!r}{suggestion(whole, problem.shapes)}")


def element_positions(problem: Problem, names: Iterable[str] | None) -> dict[str, int]:
    """By label, for whole quantities or single elements. The default is the free fixed effects."""
    if names is None:
        positions = list(problem.input_elements[problem.fixed if problem.fixed.size else problem.random])
    else:
        positions = [position for name in name_list(names) for position in elements(problem, name).ravel("F")]
    return {problem.labels[position]: int(position) for position in positions}


def _names(table: pd.DataFrame) -> "pd.Index[str]":
    return table.index.str.replace(r"\[[\d, ]+\]$", "", regex=True)
