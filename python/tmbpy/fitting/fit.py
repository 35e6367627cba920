"""`fit`, and its result."""

import copy
import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import ArrayLike

from tmbpy import plots
from tmbpy.arrays import Array
from tmbpy.errors import InputError, LaplaceWarning, TemplateError, listed, whole_number
from tmbpy.fitting import uncertainty
from tmbpy.fitting.checking import laplace_error
from tmbpy.fitting.checking.bootstrap import Bootstrap
from tmbpy.fitting.checking.consistency import Consistency, check_consistency
from tmbpy.fitting.checking.residuals import Range, ResidualMethod, Residuals, residuals
from tmbpy.fitting.findings import Findings
from tmbpy.fitting.inference import covariance
from tmbpy.fitting.inference.bias import BiasCorrected
from tmbpy.fitting.inference.likelihood_ratio import LikelihoodRatio, ratio_test, warn_of_other_rows
from tmbpy.fitting.inference.profile import Index, Profile
from tmbpy.fitting.method import Method
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.refit import refit
from tmbpy.fitting.saved import write_fit
from tmbpy.fitting.solution import Solution, solve
from tmbpy.inputs import Bounds, Inputs, Named, name_list
from tmbpy.model import ModelLike
from tmbpy.resources import FilePath
from tmbpy.seeds import template_seed
from tmbpy.tables import brief, brief_html, element_positions, elements, quantity_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fit(
    model: ModelLike,
    data: Any,
    parameters: Named | None = None,
    *,
    random: Iterable[str] | None = None,
    map: Named | None = None,
    profile: Iterable[str] | None = None,
    bounds: Bounds | None = None,
    reml: Iterable[str] | None = None,
    quadrature: int | None = None,
    normalize: str | None = None,
) -> "Fit":
    """Maximises the likelihood, with the random effects integrated out by the Laplace approximation.

    `data` is a mapping or a data frame, and `parameters` has start values by name. `random` names the random
    effects. `map` gives integer codes by name: equal codes share a value and a negative one fixes it. `bounds` has
    (lower, upper) by name. Fixed effects in `profile` are optimised along with the random effects, and those in `reml`
    integrated out with them. `quadrature` is a number of Gauss-Hermite nodes for each random effect. `normalize`
    names a DATA_INTEGER at whose 0 the template returns the random effects' unnormalised density alone.

    A fit that has not converged, or whose approximation is unreliable, warns and is returned all the same.
    """
    inputs = Inputs.of(model, data).updated(parameters, random, map, bounds).normalized(normalize)
    solution = solve(Recording.of(inputs, Method.of(profile, reml, quadrature)))
    solution.warn_unless_converged()
    return Fit(solution)


def inputs_of(model: "ModelLike | Fit", data: Any) -> Inputs:
    """A fit stands for all its arguments, with its estimates as the start values."""
    if not isinstance(model, Fit):
        return Inputs.of(model, data)
    if data is not None:
        raise InputError("a Fit brings its own data; to sample other data, pass the model")
    return model._solution.inputs_at_optimum()


class Fit:
    """A maximum likelihood fit. Everything in it belongs to the optimum, whatever is evaluated later."""

    def __init__(self, solution: Solution, saved: Findings | None = None) -> None:
        self._solution = solution
        self._found = found = saved or Findings.of(solution)
        self._problem = problem = solution.problem
        self.model = problem.inputs.model
        point, method = solution.optimum.point, solution.method
        #: Why this is not a strict minimum, in the parameters' names; empty if it is one.
        self.diagnosis = solution.diagnosis
        self.converged = not self.diagnosis
        self.on_bounds = list(found.on_bounds)
        self.evaluations = solution.evaluations

        self.nll = point.value
        #: The number of free fixed effects, with those in `profile` and `reml`.
        self.df = len(point.x) + sum(problem.blocks[name].input_count for name in method.profile | method.reml)
        self.aic = 2 * point.value + 2 * self.df
        #: The outer optimiser's parameters, flat and in the template's order; their gradient and their covariance.
        self.par: Array = point.x.copy()
        self.gradient: Array = point.gradient.copy()
        self.cov = found.cov.copy()

        self._columns = {"estimate": found.estimates, "std_error": found.std_errors}
        #: By name and in their own shapes: fixed effects, random effects and ADREPORTs.
        self.estimates = problem.split(self._columns["estimate"].copy())
        self.std_errors = problem.split(self._columns["std_error"].copy())

        #: Why the Laplace approximation is unreliable here; empty if a quick check finds no such thing.
        self.caveat = found.caveat
        if self.caveat and not saved:
            warnings.warn(f"the Laplace approximation is unreliable: {self.caveat}", LaplaceWarning, stacklevel=3)

    @cached_property
    def report(self) -> dict[str, Any]:
        """The REPORTs at the optimum."""
        if self._found.report_error:
            raise TemplateError(self._found.report_error)
        if self._found.report is not None:
            return copy.deepcopy(self._found.report)
        self.model.require_trust("report")
        return self._problem.report(self._solution.point)

    def save(self, path: FilePath) -> None:
        """Writes the results, the template and the data to one file, which `tmbpy.load` opens."""
        precision = vars(self).get("joint_precision", self._found.joint_precision)  # if it has been asked for
        write_fit(path, self._solution, replace(self._found.completed(self._solution), joint_precision=precision))

    def summary(self, level: float | None = None) -> pd.DataFrame:
        """A row for each element of the fixed effects, the ADREPORTs and the random effects. A `level` adds Wald
        intervals."""
        return quantity_table(self._problem, self._columns | ({} if level is None else self._wald(level)))

    def plot(self, names: Iterable[str] | None = None, level: float = 0.95) -> "Figure":
        """Estimates with their Wald intervals, a panel for each name. The default is the free parameters."""
        problem, columns = self._problem, self._columns | self._wald(level)
        names = [name for name, block in problem.blocks.items() if block.input_count] if names is None else names
        return plots.estimates(
            {
                name: np.array([columns[key][elements(problem, name)] for key in ("lower", "estimate", "upper")])
                for name in name_list(names)
            }
        )

    def bic(self, observations: int) -> float:
        """A template does not say how many observations it has."""
        return 2 * self.nll + self.df * math.log(whole_number("observations", observations, 1))

    def likelihood_ratio(self, other: "Fit", *, boundary: bool = False) -> LikelihoodRatio:
        """Tests the smaller of two nested models of the same data; with `boundary`, one that has a variance at zero."""
        smaller, larger = sorted([self, other], key=lambda each: each.df)
        if smaller._reml_count() != larger._reml_count():
            raise InputError(
                "REML likelihoods can be compared only with each other, and with the same fixed effects in `reml`"
            )
        warn_of_other_rows(self._problem.inputs.data, other._problem.inputs.data)
        return ratio_test(smaller.nll - larger.nll, larger.df - smaller.df, boundary)

    def profile(self, name: str | Mapping[str, Any], index: Index = None) -> Profile:
        """Of an element of a parameter or an ADREPORT, or of a linear combination such as {"b": [1, -1], "a": 2}."""
        return Profile(self._solution, name, index)

    def covariance(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """Of the named quantities or elements, by the delta method. The default is the ADREPORTs."""
        problem = self._problem
        derived = [name for name in problem.shapes if name not in problem.blocks]
        chosen = element_positions(problem, derived if names is None else names)
        matrix = self._found.covariance_of(self._solution, list(chosen.values()))
        return pd.DataFrame(matrix, list(chosen), list(chosen), copy=False)

    @cached_property
    def joint_precision(self) -> scipy.sparse.csc_array:
        """Of the free fixed and random effects together, in the order of `joint_labels`."""
        if self._found.joint_precision is not None:
            return self._found.joint_precision
        self.model.require_trust("joint_precision")
        return covariance.joint_precision(self._solution)

    @cached_property
    def joint_labels(self) -> list[str]:
        problem = self._problem
        return [problem.labels[element] for element in problem.input_elements]

    def draws(self, count: int = 1000, seed: int | None = None) -> dict[str, Any]:
        """From the Gaussian with the joint precision: parameters and ADREPORTs by name, as (count, *shape)."""
        return covariance.draws(self._solution, count, seed)

    @cached_property
    def bias_corrected(self) -> BiasCorrected:
        """By name, the mean over the random effects given the data, where `estimates` has the value at their mode."""
        return BiasCorrected(self._solution, self._found.bias_corrected)

    def check_laplace(self, draws: int = 2000, seed: int | None = 0) -> laplace_error.LaplaceCheck:
        """Estimates the Laplace approximation's error in the log likelihood, by importance sampling."""
        return laplace_error.check_laplace(self._solution, draws, seed)

    def residuals(
        self,
        observation: str,
        indicator: str | None = None,
        *,
        method: ResidualMethod | None = None,
        discrete: bool | None = None,
        support: ArrayLike | None = None,
        range: Range | None = None,
        subset: ArrayLike | None = None,
        conditional: ArrayLike | None = None,
        seed: int | None = 0,
    ) -> Residuals:
        """One-step-ahead residuals of the data `observation`, whose terms the template multiplies by `indicator`.

        `support` lists the values that have a probability of their own, and `range` limits the others. `subset` has
        the flat positions to predict, in that order, and `conditional` those that are known from the start.
        """
        return residuals(
            self._solution, observation, indicator, method, discrete, support, range, subset, conditional, seed
        )

    def check_consistency(self, simulations: int | Iterable[Named] = 200, seed: int | None = 0) -> Consistency:
        """Tests that the score has mean zero, over so many data sets from the SIMULATE blocks or over your own."""
        return check_consistency(self._solution, simulations, seed)

    def bootstrap(self, simulations: int | Iterable[Named] = 200, seed: int | None = None) -> Bootstrap:
        """Refits to so many data sets from the SIMULATE blocks, or to your own."""
        return Bootstrap(self._solution, simulations, seed)

    def simulate(self, seed: int | None = None) -> dict[str, Any]:
        """The REPORTs of a run at the optimum that includes the SIMULATE blocks."""
        return self._problem.report(self._solution.point, template_seed(np.random.SeedSequence(seed)))

    def refit(
        self,
        data: Any = None,
        parameters: Named | None = None,
        *,
        map: Named | None = None,
        bounds: Bounds | None = None,
    ) -> "Fit":
        """Fits again from this optimum. The arguments replace entries by name; None lifts a map or a bound."""
        solution = refit(self._solution, data, parameters, map, bounds)
        solution.warn_unless_converged()
        return Fit(solution)

    def _wald(self, level: float) -> dict[str, Array]:
        estimate, reach = self._columns["estimate"], uncertainty.normal_quantile(level) * self._columns["std_error"]
        return {"lower": estimate - reach, "upper": estimate + reach}

    def _reml_count(self) -> int:
        return sum(self._problem.blocks[name].input_count for name in self._solution.method.reml)

    def _heading(self) -> list[str]:
        verdict = "converged" if self.converged else f"NOT CONVERGED, {self.diagnosis}"
        if self.on_bounds:
            verdict += f"; on a bound: {listed(self.on_bounds)}"
        if self.caveat:
            verdict += f"; UNRELIABLE APPROXIMATION, {self.caveat}"
        form = "f" if abs(self.nll) < 1e12 else "e"
        slope = np.abs(self.gradient[~self._solution.optimum.curvature.on_bounds])
        return [
            f"{self._solution.method.title(self._problem)} fit: {verdict}",
            f"nll {self.nll:.4{form}}   AIC {self.aic:.2{form}}   max |gradient| {slope.max(initial=0):.0e}   "
            f"{self.df} fixed, {self._problem.random.size + len(self.par) - self.df} random",
        ]

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), brief(self.summary())])

    def _repr_html_(self) -> str:
        return brief_html(self._heading(), self.summary())
