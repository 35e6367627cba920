"""Says, in the user's names, why an optimum cannot be trusted."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tmbpy import _core
from tmbpy.errors import listed
from tmbpy.fitting.function import same_value
from tmbpy.fitting.optimiser import Optimum
from tmbpy.problem import Problem


def faults(optimum: Optimum, problem: Problem, value_again: float) -> list[str]:
    """Empty for a strict minimum whose value comes out the same when it is computed again."""
    curvature, labels = optimum.curvature, problem.fixed_labels

    def names(chosen: NDArray[np.bool_]) -> str:
        return listed(compress(labels, chosen))

    found = []
    if not optimum.is_strict_minimum and _has_run_away(optimum):
        found.append(
            "the objective seems to fall without limit: check that the template returns the negative log-likelihood, "
            "that each density has its `true`, and that the random effects are named in `random`"
        )
    if not optimum.is_stationary:
        step = curvature.axes @ (optimum.point.gradient @ curvature.axes)
        worst = labels[int(np.argmax(np.abs(step) / curvature.scales))]
        found.append(f"the optimiser stopped {optimum.distance:.2g} standard errors short, mostly in {worst}")
    if not curvature.is_positive:
        downhill = curvature.involved(curvature.axes[:, curvature.signs < 0])
        found.append(f"the Hessian is not positive definite along {names(downhill)}")
    if curvature.flat.any():
        ignored = curvature.flat & np.isin(problem.fixed, _core.ignored_inputs(problem.native))
        if ignored.any():
            found.append(f"the objective ignores {names(ignored)}")
        if (flat := curvature.flat & ~ignored).any():
            values = listed(f"{value:.3g}" for value in optimum.point.x[flat])
            found.append(
                f"the Hessian is singular along {names(flat)}, where the objective has no smooth minimum "
                f"(at {values}: a variance at zero, a correlation at 1, or a kink)"
            )
        if (unmoved := flat & (optimum.point.x == problem.native.start[problem.fixed])).any():
            found.append(f"the search never moved {names(unmoved)}, so try other start values")
    if curvature.null.size:
        found.append(f"the Hessian is singular: {names(curvature.involved(curvature.null))} cannot be told apart")
    if not same_value(optimum.point.value, value_again):
        found.append("the random effects have several modes here, and the value depends on which is found")
    return found


def _has_run_away(optimum: Optimum) -> bool:
    """To a value that no likelihood has, or into a spike, as where an sd and its residuals go to zero together."""
    value, slopes = optimum.point.value, np.abs(optimum.point.gradient[~optimum.curvature.on_bounds])
    return bool(value < -1e15 or (value < 0 and slopes.max(initial=0) > 1e10))
