"""Results as tables, with a row for each element of each parameter and ADREPORT."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tmbpy.problem import Problem, element_labels

_KINDS = ("fixed", "derived", "random")


def kind(problem: Problem, name: str) -> str:
    block = problem.blocks.get(name)
    return "derived" if block is None else "random" if block.random else "fixed"


def quantity_table(problem: Problem, columns: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """Each column gives its values by name. The random effects, which are many, come last."""
    names = sorted(problem.shapes, key=lambda name: _KINDS.index(kind(problem, name)))
    rows = [(label, kind(problem, name)) for name in names for label in element_labels(name, problem.shapes[name])]
    table = pd.DataFrame(
        {
            column: np.concatenate([[], *(np.ravel(values[name], "F") for name in names)])
            for column, values in columns.items()
        },
        index=[label for label, _ in rows],
    )
    return table.assign(kind=[row_kind for _, row_kind in rows])


def brief(table: pd.DataFrame) -> str:
    """The table as text, without the random effects unless there is nothing else."""
    shown = table[table["kind"] != "random"]
    shown = (table if shown.empty else shown).drop(columns="kind", errors="ignore")
    return "" if shown.empty else shown.to_string(float_format="{:.5g}".format, na_rep="-", max_rows=60, min_rows=50)
