"""SciPy's L-BFGS-B, in scaled coordinates and guarded against points that cannot be evaluated."""

from typing import NamedTuple

import numpy as np
import scipy.optimize
import scipy.sparse

from tmbpy.arrays import Array
from tmbpy.fitting.function import Function, Point

# Far from the optimum the curvature can be thousands of times too large, and unevenly so. Axes scaled there are given
# up once the objective has fallen by this much for each parameter, and the curvature to this share of its peak.
_LONG_FALL, _COLLAPSE = 50, 0.01
_RESOLUTION = 1e-14  # of a long sum


class Descent(NamedTuple):
    point: Point  # the best that was visited
    outgrown: bool  # the axes no longer suit the objective, and the search stopped for that


def quasi_newton(
    function: Function, start: Point, axes: Array | scipy.sparse.csr_array, tolerance: float = 1e-5
) -> Descent:
    """Searches in the coordinates z of start + axes @ z. Bounds need diagonal axes."""
    if not start.x.size:
        return Descent(start, outgrown=False)
    # Its first step has length one, which near the optimum is far longer than Newton's.
    shrinkage = float(np.clip(np.linalg.norm(start.gradient @ axes), 1e-5, 1))
    axes = shrinkage * axes
    best, box = start, None
    curvatures: list[float] = []  # for each step, an estimate of the largest
    if function.bounded:
        lower, upper = ((side - start.x) / axes.diagonal() for side in (function.lower, function.upper))
        box = scipy.optimize.Bounds(lower, upper)

    def value_and_gradient(z: Array) -> tuple[float, Array]:
        nonlocal best
        x = start.x + axes @ z
        if box:  # exactly on the bound, despite rounding
            x = function.clip(np.where(z <= box.lb, function.lower, np.where(z >= box.ub, function.upper, x)))
        descent = abs(float(best.gradient @ (x - best.x)))
        if z.any() and descent < _RESOLUTION * abs(best.value):
            return best.value, np.zeros_like(z)  # which ends the search: no line search can judge such a step
        point = function(x) if z.any() else start
        if point and point.value - best.value < 100 * descent + 1:
            change = point.gradient - best.gradient
            if (rise := change @ (x - best.x)) > 0:
                curvatures.append(np.square(change @ axes).sum() / rise)
            best = point if point.value <= best.value else best
            return point.value, point.gradient @ axes
        # L-BFGS-B takes an infinite or enormous value for convergence. In its place it gets a parabola with its
        # minimum a fifth of the way from the best point, so that the line search steps back.
        return best.value + 1.5 * descent, -4 * best.gradient @ axes

    def outgrown() -> bool:
        far = start.value - best.value > _LONG_FALL * start.x.size
        return far and max(curvatures[-3:], default=0) < _COLLAPSE * max(curvatures, default=0)

    def stop_if_outgrown(z: Array) -> None:
        if outgrown():
            raise StopIteration

    options = {
        "maxcor": 30,
        "gtol": tolerance * shrinkage,
        "ftol": tolerance**2 / max(1, abs(start.value)),
        "maxiter": 1000,
        "maxls": 30,
    }
    scipy.optimize.minimize(  # type: ignore[call-overload]
        value_and_gradient,
        np.zeros_like(start.x),
        jac=True,
        method="L-BFGS-B",
        bounds=box,
        callback=stop_if_outgrown,
        options=options,
    )
    return Descent(best, outgrown())
