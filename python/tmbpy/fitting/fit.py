"""`fit`, and its result."""

import warnings
from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import ConvergenceWarning, InputError, TooLargeError, listed
from tmbpy.fitting import uncertainty
from tmbpy.fitting.function import Function
from tmbpy.fitting.optimiser import Optimum, minimise
from tmbpy.fitting.verdict import faults
from tmbpy.inputs import Bounds, Inputs, Named
from tmbpy.model import ModelLike
from tmbpy.problem import Problem
from tmbpy.tables import brief, quantity_table

_MOST_FIXED = 10_000


def fit(
    model: ModelLike,
    data: Any,
    parameters: Named | None = None,
    *,
    random: Iterable[str] | None = None,
    map: Named | None = None,
    bounds: Bounds | None = None,
) -> "Fit":
    """Maximises the likelihood, with the random effects integrated out by the Laplace approximation.

    `data` is a mapping or a data frame, and `parameters` has start values by name. `random` names the random
    effects. `map` gives integer codes by name: equal codes share a value and a negative one fixes it. `bounds` has
    (lower, upper) by name. A fit that has not converged warns, and is returned all the same.
    """
    problem = Problem(Inputs.of(model, data).updated(parameters, random, map, bounds))
    if bounded := [name for name in problem.inputs.bounds if problem.blocks[name].random]:
        raise InputError(f"bounds names the random effect {bounded[0]!r}, but a fit integrates over all its values")
    native, fixed = problem.native, problem.fixed
    if fixed.size > _MOST_FIXED:
        raise TooLargeError(
            f"the model has {fixed.size} free fixed effects, and a fit, whose Hessian in them is dense, takes at most "
            f"{_MOST_FIXED}; should some be in `random`?"
        )
    function = Function(problem.marginal(), native.lower[fixed], native.upper[fixed])
    result = Fit(problem, function, minimise(function, native.start[fixed]))
    if not result.converged:
        warnings.warn(f"the fit has not converged: {result.diagnosis}", ConvergenceWarning, stacklevel=2)
    return result


class Fit:
    """A maximum likelihood fit. Everything in it belongs to the optimum, whatever is evaluated later."""

    def __init__(self, problem: Problem, function: Function, optimum: Optimum) -> None:
        self._problem = problem
        objective, point, curvature = function.objective, optimum.point, optimum.curvature
        #: Why this is not a strict minimum, in the parameters' names; empty if it is one.
        self.diagnosis = "; ".join(faults(optimum, problem.fixed_labels, objective.value(point.x)))
        self.converged = not self.diagnosis
        self.on_bounds = list(compress(problem.fixed_labels, curvature.on_bounds))
        self.evaluations = function.evaluations

        self.nll = point.value
        self.aic = 2 * point.value + 2 * len(point.x)
        #: The free fixed effects, flat and in the template's order; their gradient and their covariance.
        self.par: Array = point.x
        self.gradient: Array = point.gradient
        self.cov = uncertainty.covariance(curvature)

        self._point = objective.complete(point.x)
        conditional = objective.conditional(point.x) if isinstance(objective, _core.Laplace) else None
        quantities = _core.linearise(problem.native, self._point, conditional)
        mode_is_lost = conditional is None and problem.random.size > 0  # the verdict says so
        self._columns = {
            "estimate": quantities.values.copy(),
            "std_error": quantities.values * np.nan
            if mode_is_lost
            else uncertainty.standard_errors(curvature, quantities),
        }
        #: By name and in their own shapes: fixed effects, random effects and ADREPORTs.
        self.estimates = problem.split(self._columns["estimate"].copy())
        self.std_errors = problem.split(self._columns["std_error"].copy())

    @cached_property
    def report(self) -> dict[str, Any]:
        """The REPORTs at the optimum."""
        return self._problem.report(self._point)

    def summary(self) -> pd.DataFrame:
        """A row for each element of the fixed effects, the ADREPORTs and the random effects."""
        return quantity_table(self._problem, self._columns)

    def _inputs_at_optimum(self) -> Inputs:
        estimates = self._problem.split(self._columns["estimate"])
        return self._problem.inputs.updated({name: estimates[name] for name in self._problem.blocks})

    def __repr__(self) -> str:
        verdict = "converged" if self.converged else f"NOT CONVERGED, {self.diagnosis}"
        if self.on_bounds:
            verdict += f"; on a bound: {listed(self.on_bounds)}"
        random = self._problem.random.size
        slope = np.abs(self.gradient[[label not in self.on_bounds for label in self._problem.fixed_labels]])
        return (
            f"{'Laplace' if random else 'Maximum likelihood'} fit: {verdict}\n"
            f"nll {self.nll:.4f}   AIC {self.aic:.2f}   max |gradient| {slope.max(initial=0):.0e}   "
            f"{len(self.par)} fixed, {random} random\n{brief(self.summary())}"
        )
