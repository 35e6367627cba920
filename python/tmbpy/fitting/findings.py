"""What a fit has found, as plain values that can be read without its template."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from tmbpy.arrays import Array
from tmbpy.errors import TemplateError
from tmbpy.fitting import uncertainty
from tmbpy.fitting.checking import laplace_error
from tmbpy.fitting.inference import covariance
from tmbpy.fitting.solution import Solution
from tmbpy.tables import elements

_MOST_COVARIED = 500  # each takes a solve with the random effects' factor


class Covariance(NamedTuple):
    elements: NDArray[np.intp]  # rising
    matrix: Array


@dataclass(frozen=True)
class Findings:
    estimates: Array
    std_errors: Array
    cov: Array
    on_bounds: list[str]
    caveat: str
    # The rest is computed when it is needed, or for saving.
    report: dict[str, Any] | None = None
    report_error: str = ""
    covariance: Covariance | None = None
    joint_precision: "scipy.sparse.csc_array[np.float64] | None" = None
    bias_corrected: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, solution: Solution) -> Self:
        problem, curvature = solution.problem, solution.optimum.curvature
        mode_is_lost = solution.conditional is None and problem.random.size > 0  # the verdict says so
        estimates = solution.quantities.values.copy()
        return cls(
            estimates,
            estimates * np.nan if mode_is_lost else uncertainty.standard_errors(curvature, solution.quantities),
            uncertainty.covariance(curvature),
            list(compress(problem.fixed_labels, curvature.on_bounds)),
            laplace_error.caveat(solution),
        )

    def covariance_of(self, solution: Solution, chosen: list[int]) -> Array:
        if self.covariance is None or not np.isin(chosen, self.covariance.elements).all():
            return covariance.of_elements(solution, chosen)
        places = np.searchsorted(self.covariance.elements, chosen)
        return self.covariance.matrix[np.ix_(places, places)]

    def completed(self, solution: Solution) -> Self:
        """With the REPORTs, and the covariance of the smaller quantities."""
        problem = solution.problem
        if self.covariance is not None or not problem.inputs.model.trusted:
            return self
        each = sorted((elements(problem, name).ravel() for name in problem.shapes), key=len)
        each.sort(key=lambda part: "random" in problem.kinds[part[:1]])
        chosen = np.empty(0, np.intp)
        for part in each:
            if len(chosen) + len(part) <= _MOST_COVARIED:
                chosen = np.union1d(chosen, part)
        found = replace(self, covariance=Covariance(chosen, covariance.of_elements(solution, chosen.tolist())))
        try:
            return replace(found, report=problem.report(solution.point))
        except TemplateError as error:  # no reason to lose the rest
            return replace(found, report_error=str(error))
