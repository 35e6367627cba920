"""Minimises with SciPy's L-BFGS-B in scaled coordinates, finishes by Newton's method, and judges the result itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import StartError
from tmbpy.fitting.curvature import Curvature, measure, rough_scales
from tmbpy.fitting.function import Function, Point
from tmbpy.fitting.quasi_newton import quasi_newton

# Tolerances are on the Newton decrement, the squared distance to the optimum in standard errors.
_POLISHED = 1e-16
_CONVERGED = 1e-6
_SAME_CURVATURE = 1e-8
_MOST_ROUNDS, _MOST_RESTARTS, _MOST_SCANNED, _MOST_MODE_CHANGES = 12, 6, 10, 10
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
    def stranded(self) -> NDArray[np.bool_]:
        """The parameters along which the objective has no curvature."""
        return self.curvature.flat | self.curvature.involved(self.curvature.null)

    @property
    def is_strict_minimum(self) -> bool:
        return self.is_stationary and self.curvature.is_positive and not self.stranded.any()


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
    best = latest = _descend(function, point, like)
    # A variance or a correlation can run onto a plateau, where no gradient leads back, while the other parameters are
    # still far off. Once those have settled it gets another chance, and so does any that strands in its place.
    tried = set()
    for _ in range(_MOST_RESTARTS):
        tried.add(latest.stranded.tobytes())
        if not (point := _leave_plateau(function, latest, origin)):
            break
        latest = _descend(function, point)
        if latest.point.value < best.point.value - 1e-6:
            best = latest
        elif latest.stranded.tobytes() in tried:
            break
    return best


def _leave_plateau(function: Function, optimum: Optimum, origin: Array) -> Point | None:
    """A clearly lower point along one of the stranded parameters, or else the point with them back at their start."""
    lowest, stranded = optimum.point, optimum.stranded
    # Far out on a plateau the objective is mostly rounding error, which hides who is stranded and fakes a slope.
    suspects = np.flatnonzero(stranded | (not optimum.is_stationary))
    for i in suspects[np.argsort(-np.abs(lowest.x - origin)[suspects])][:_MOST_SCANNED]:
        for offset in _SCAN:
            trial = function(np.where(np.arange(len(origin)) == i, origin + offset, lowest.x))
            if trial and trial.value < lowest.value - 1e-5:
                lowest = trial
    if lowest is not optimum.point:
        return lowest
    # The factors of a product that all start at zero have no slope there, and only move together.
    if (unmoved := stranded & (lowest.x == origin)).sum() > 1:
        origin = function.clip(origin + 0.1 * unmoved)
    return function(np.where(stranded, origin, lowest.x)) if stranded.any() else None


def _descend(function: Function, point: Point, like: Curvature | None = None) -> Optimum:
    scales = like.scales if like else rough_scales(function, point)
    axes = like.search_axes(function.bounded) if like else np.diag(scales)
    for round_number in range(_MOST_ROUNDS):
        before = point.value
        point, outgrown = quasi_newton(function, point, axes)
        while outgrown:
            scales = rough_scales(function, point)
            point, outgrown = quasi_newton(function, point, np.diag(scales))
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
