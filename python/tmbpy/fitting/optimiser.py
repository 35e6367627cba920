"""Minimises with SciPy's L-BFGS-B in scaled coordinates, finishes by Newton's method, and judges the result itself."""

from dataclasses import dataclass

import numpy as np
import scipy.optimize
import scipy.sparse
from numpy.typing import NDArray

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import StartError
from tmbpy.fitting.curvature import Curvature, measure, rough_scales
from tmbpy.fitting.function import Function, Point

# Tolerances are on the Newton decrement, the squared distance to the optimum in standard errors.
_POLISHED = 1e-16
_CONVERGED = 1e-6
_SAME_CURVATURE = 1e-8
_MOST_ROUNDS, _MOST_RESTARTS, _MOST_SCANNED, _MOST_MODE_CHANGES = 12, 4, 10, 10
_SCAN = np.arange(-12, 13, 2)


@dataclass(frozen=True)
class Optimum:
    point: Point
    curvature: Curvature

    @property
    def distance(self) -> float:
        """To where the gradient vanishes, in standard errors."""
        return float(np.sqrt(self.curvature.decrement(self.point.gradient)))

    @property
    def is_stationary(self) -> bool:
        return self.distance**2 < _CONVERGED

    @property
    def is_strict_minimum(self) -> bool:
        curvature = self.curvature
        return self.is_stationary and curvature.is_positive and not curvature.flat.any() and not curvature.null.size


@np.errstate(over="ignore", invalid="ignore")  # an objective with no minimum runs off to infinity
def minimise(function: Function, start: Array, origin: Array | None = None, like: Curvature | None = None) -> Optimum:
    """For a warm start, `origin` has the cold start's values and `like` the curvature that is expected."""
    objective, origin = function.objective, function.clip(start if origin is None else origin)
    optimum = _minimise_from(function, function.clip(start), origin, like)
    # Each change of mode lowers the joint objective, though only at the fixed effects where it is made.
    for _ in range(_MOST_MODE_CHANGES):
        if not (isinstance(objective, _core.Laplace) and objective.improve_mode(optimum.point.x)):
            break
        optimum = _minimise_from(function, optimum.point.x, origin)
    return optimum


def _minimise_from(function: Function, start: Array, origin: Array, like: Curvature | None = None) -> Optimum:
    point = function(start)
    if not point:
        objective = function.objective
        reason = (isinstance(objective, _core.Objective) and objective.failure()) or "the gradient is not finite"
        raise StartError(f"the objective cannot be evaluated at the start values: {reason}")
    optimum = _descend(function, point, like)
    # A variance or a correlation can run onto a plateau, where no gradient leads back, while the other parameters are
    # still far off. Once those have settled it gets another chance.
    for _ in range(_MOST_RESTARTS):
        stranded = optimum.curvature.flat | optimum.curvature.involved(optimum.curvature.null)
        if not stranded.any() or not (point := _leave_plateau(function, optimum.point, stranded, origin)):
            break
        other = _descend(function, point)
        if other.point.value > optimum.point.value - 1e-6:
            break
        optimum = other
    return optimum


def _leave_plateau(function: Function, point: Point, stranded: NDArray[np.bool_], origin: Array) -> Point | None:
    """A clearly lower point along one of the stranded parameters, or else the point with them back at their start."""
    lowest = point
    for i in np.flatnonzero(stranded)[:_MOST_SCANNED]:
        for offset in _SCAN:
            trial = function(np.where(np.arange(len(origin)) == i, origin + offset, lowest.x))
            if trial and trial.value < lowest.value - 1e-3:
                lowest = trial
    return lowest if lowest is not point else function(np.where(stranded, origin, point.x))


def _descend(function: Function, point: Point, like: Curvature | None = None) -> Optimum:
    scales = like.scales if like else rough_scales(function, point)
    axes = like.search_axes(function.bounded) if like else np.diag(scales)
    for round_number in range(_MOST_ROUNDS):
        before = point.value
        point = quasi_newton(function, point, axes)
        curvature = measure(function, point, scales)
        moved = curvature.decrement(point.gradient)
        point = _newton(function, point, curvature)
        if _SAME_CURVATURE < moved < 1:
            curvature = measure(function, point, curvature.scales)
            moved = curvature.decrement(point.gradient)
            point = _newton(function, point, curvature)
        same_bounds = np.array_equal(function.on_bounds(point), curvature.on_bounds)
        settled = moved <= _SAME_CURVATURE and curvature.is_positive and same_bounds
        # Where the objective has no curvature it can still have a slope, which only another round can tell.
        unexplored = curvature.flat.any() or curvature.null.size
        if (settled and not unexplored) or (round_number and before - point.value < 1e-9):
            break
        scales, axes = curvature.scales, curvature.search_axes(function.bounded)
    return Optimum(point, curvature)


def quasi_newton(
    function: Function, start: Point, axes: Array | scipy.sparse.csr_array, tolerance: float = 1e-5
) -> Point:
    """The best point that L-BFGS-B visits in the coordinates z of start + axes @ z. Bounds need diagonal axes."""
    if not start.x.size:
        return start
    # Its first step has length one, which near the optimum is far longer than Newton's.
    shrinkage = float(np.clip(np.linalg.norm(start.gradient @ axes), 1e-5, 1))
    axes = shrinkage * axes
    best, box = start, None
    if function.bounded:
        lower, upper = ((side - start.x) / axes.diagonal() for side in (function.lower, function.upper))
        box = scipy.optimize.Bounds(lower, upper)

    def value_and_gradient(z: Array) -> tuple[float, Array]:
        nonlocal best
        x = start.x + axes @ z
        if box:  # exactly on the bound, despite rounding
            x = function.clip(np.where(z <= box.lb, function.lower, np.where(z >= box.ub, function.upper, x)))
        point = function(x) if z.any() else start
        descent = abs(float(best.gradient @ (x - best.x)))
        if point and point.value - best.value < 100 * descent + 1:
            best = point if point.value <= best.value else best
            return point.value, point.gradient @ axes
        # L-BFGS-B takes an infinite or enormous value for convergence. In its place it gets a parabola with its
        # minimum a fifth of the way from the best point, so that the line search steps back.
        return best.value + 1.5 * descent, -4 * best.gradient @ axes

    options = {
        "maxcor": 30,
        "gtol": tolerance * shrinkage,
        "ftol": tolerance**2 / max(1, abs(start.value)),
        "maxiter": 1000,
        "maxls": 30,
    }
    scipy.optimize.minimize(  # type: ignore[call-overload]
        value_and_gradient, np.zeros_like(start.x), jac=True, method="L-BFGS-B", bounds=box, options=options
    )
    return best


def _newton(function: Function, point: Point, curvature: Curvature) -> Point:
    """Steps with one Hessian for as long as they help. At a saddle it heads down the negative curvature."""
    for _ in range(8):
        slopes = point.gradient @ curvature.axes
        step = np.where(curvature.signs > 0, -slopes, -slopes - np.copysign(0.1, slopes))
        if not curvature.is_positive and function.excludes(
            point.x + 1e-3 * curvature.axes @ (step * (curvature.signs < 0))
        ):
            step *= curvature.signs  # a bound is in the way, but a saddle falls to both sides
        if (decrement := step @ step) < _POLISHED:
            break
        for length in 0.3 ** np.arange(12 if decrement > _CONVERGED else 1):
            trial = function(function.clip(point.x + length * curvature.axes @ step))
            # Close to the optimum the value is too noisy to judge a step, but the gradient is not.
            if trial and (
                trial.value < point.value if decrement > _CONVERGED else curvature.decrement(trial.gradient) < decrement
            ):
                point = trial
                break
        else:
            break
    return point
