"""Tells a template's author where the time goes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tmbpy import _core
from tmbpy.errors import listed
from tmbpy.problem import Problem

_MOST_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Explanation:
    """Times are estimated from counts of operations, so they do not change from run to run."""

    operations: int
    #: A row for each formula: how often it is evaluated, how many at a time, and its share of the template's value.
    kernels: pd.DataFrame
    #: Of each part of an evaluation.
    microseconds: dict[str, float]
    #: A row for each random effect: its size, and the mean number of nonzeros in its rows of the Hessian.
    hessian: pd.DataFrame
    factor_nonzeros: int
    #: Sums over many random effects, which are kept as a low-rank term beside those nonzeros.
    wide_sums: int

    @property
    def hessian_nonzeros(self) -> int:
        """In one triangle."""
        return round(float((self.hessian["size"] * (self.hessian["nonzeros_per_row"] + 1)).sum()) / 2)

    @property
    def hints(self) -> list[str]:
        found = []
        sizes, widths = self.hessian["size"], self.hessian["nonzeros_per_row"]
        if dense := list(self.hessian.index[(sizes >= 100) & (widths > sizes / 4)]):
            found.append(
                f"The Hessian is dense in {listed(dense)}. That is as it should be under a dense covariance or design "
                "matrix. Otherwise look for a recursion that builds states from innovations: with the "
                "states themselves as the random effects, it is sparse."
            )
        if self.kernels["share"][(self.kernels["width"] < 6) & (self.kernels["count"] > 100)].sum() > 0.5:
            found.append("Most of the work is in a recursion, whose steps run one by one and not as vectors.")
        if len(self.kernels) > 300:
            found.append(f"There are {len(self.kernels)} different formulas, so few evaluations can share one.")
        return found

    def __repr__(self) -> str:
        shown = self.kernels.head(_MOST_SHOWN).to_string(
            index=False, formatters={"share": "{:.0%}".format, "width": "{:.0f}".format}
        )
        lines = [
            f"{self.operations:,} operations in {len(self.kernels):,} kernels",
            "estimated microseconds: " + ", ".join(f"{part} {time:,.1f}" for part, time in self.microseconds.items()),
            shown,
        ]
        if effects := int(self.hessian["size"].sum()):
            lines.append(
                f"Hessian of {effects:,} random effects: {self.hessian_nonzeros:,} nonzeros in a triangle, "
                f"{self.factor_nonzeros:,} in its factor\n{self.hessian.to_string(float_format='{:.1f}'.format)}"
            )
        if self.wide_sums:
            lines.append(f"Sums over many of them add a term of low rank: there are {self.wide_sums}.")
        return "\n".join(lines + self.hints)


def explain(problem: Problem) -> Explanation:
    load = _core.workload(problem.native)
    total = sum(part.cost for part in load.parts)
    kernels = pd.DataFrame(
        [(part.cost / total, part.count, part.count / part.steps, part.inner, part.formula) for part in load.parts],
        columns=["share", "count", "width", "random", "formula"],
    ).sort_values("share", ascending=False, ignore_index=True)

    sizes = {name: problem.blocks[name].input_count for name in problem.inner_names}
    rows = pd.Series(load.row_sizes, dtype=float).groupby(
        np.repeat(np.array(list(sizes), str), list(sizes.values())), sort=False
    )
    costs = {"gradient": load.gradient_cost}
    if sizes:
        costs = {"fixed part": load.setup_cost, **costs, "Hessian": load.hessian_cost, "factor": load.factor_cost}
    return Explanation(
        load.operations,
        kernels,
        {part: cost / 1000 for part, cost in costs.items()},
        pd.DataFrame({"size": rows.size(), "nonzeros_per_row": rows.mean()}),
        load.factor_size,
        load.wide_sums,
    )
