"""The parametric bootstrap: refits to data that the template simulates at the estimates."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tmbpy.errors import ConvergenceWarning, InputError, StartError
from tmbpy.fitting.checking.simulation import simulations
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.solution import Solution, solve
from tmbpy.fitting.uncertainty import normal_quantile
from tmbpy.tables import brief, brief_html, quantity_table


class Bootstrap:
    """A refit that ends with a variance at zero belongs to the estimator's distribution, and is kept. One that finds
    no stationary point is NaN."""

    def __init__(self, solution: Solution, source: int | Iterable[Mapping[str, Any]], seed: int | None) -> None:
        self._problem, self._original = solution.problem, solution.quantities.values
        original = Recording.of(solution.inputs_at_optimum(), solution.method)
        like = solution.optimum.curvature if solution.optimum.is_strict_minimum else None
        rows, nlls, converged = [], [], []
        for simulation in simulations(solution, source, seed):
            recording = original.with_data(simulation.data, simulation.data.keys())
            if recording.problem.shapes != self._problem.shapes:
                raise InputError("the simulated data change the sizes of the parameters or the ADREPORTs")
            try:
                again = solve(recording, recording.start, like)
            except StartError:
                again = None
            converged.append(bool(again and not again.diagnosis))
            if again and again.optimum.is_stationary:
                rows.append(again.quantities.values.copy())
                nlls.append(again.optimum.point.value)
            else:
                rows.append(np.full_like(self._original, np.nan))
                nlls.append(np.nan)
        self._values = np.reshape(rows, (len(rows), len(self._original)))
        #: By name, as (simulations, *shape).
        self.estimates = self._problem.split(self._values.copy())
        self.nll, self.converged = np.array(nlls), np.array(converged)
        if failed := np.isnan(self.nll).sum():
            warnings.warn(f"{failed} of {len(rows)} refits failed, and are left out", ConvergenceWarning, stacklevel=3)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """The fit's estimate, and the refits' bias, standard deviation and percentile interval. Random effects are
        left out, since their true values differ between the refits."""
        upper, values = special.ndtr(normal_quantile(level)), pd.DataFrame(self._values)
        columns = {
            "bias": values.mean() - self._original,
            "std_error": values.std(),
            "lower": values.quantile(1 - upper),
            "upper": values.quantile(upper),
        }
        table = quantity_table(
            self._problem, {"estimate": self._original} | {k: v.to_numpy() for k, v in columns.items()}
        )
        return table[table["kind"] != "random"]

    def _heading(self) -> list[str]:
        return [
            f"Bootstrap: {len(self.nll)} refits, {self.converged.sum()} converged, {np.isnan(self.nll).sum()} failed"
        ]

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), brief(self.summary())])

    def _repr_html_(self) -> str:
        return brief_html(self._heading(), self.summary())
