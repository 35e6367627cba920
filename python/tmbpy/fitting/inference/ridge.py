"""The lowest objective at each value of one quantity.

A spring pulls the quantity towards a chosen centre. Wherever it comes to rest, the rest of the objective is as low as
it can be at that value, so no constraint has to be met exactly.

A quantity of the random effects u moves them too, on the surface marginal(theta) + f(theta, u) - f(theta, mode), where
f is the joint objective. Its curvature at the optimum is the joint precision, and in a Gaussian model it equals f.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.fitting.curvature import default_scales
from tmbpy.fitting.function import Function
from tmbpy.fitting.quasi_newton import quasi_newton
from tmbpy.fitting.solution import Solution


@dataclass(frozen=True)
class Rest:
    x: Array
    quantity: float
    rise: float  # of the objective, above the optimum
    slope: float  # of the rise in the quantity: the spring's force

    @property
    def root(self) -> float:
        """Of the likelihood ratio statistic."""
        return float(np.sqrt(2 * max(self.rise, 0)))


class Ridge:
    """Its coordinates are the fixed effects and, if they are needed, the random effects' whitened departures."""

    def __init__(self, solution: Solution, elements: Sequence[int], weights: Sequence[float]) -> None:
        self._terms, quantity = (elements, weights), _core.Combination(solution.problem.native, elements, weights)
        self._solution, self._quantity, self._marginal = solution, quantity, solution.marginal()
        problem, curvature = solution.problem, solution.optimum.curvature
        self._conditional = solution.conditional if quantity.needs_random_effects else None
        if self._conditional:
            self._joint, self._factor = _core.Joint(problem.native), self._conditional.precision
        free = np.zeros(problem.random.size if self._conditional else 0)
        self.size = len(solution.par) + len(free)
        self._function = Function(
            self,
            np.append(problem.native.lower[problem.fixed], free - np.inf),
            np.append(problem.native.upper[problem.fixed], free + np.inf),
        )
        axes = curvature.search_axes(self._function.bounded)
        if not curvature.is_positive:  # as by rounding on a plateau, whose scale is then far too long for a step
            axes = np.diag(np.minimum(curvature.scales, default_scales(solution.par)))
        self._axes: Any = (
            scipy.sparse.block_diag([axes, scipy.sparse.eye_array(len(free))], "csr") if free.size else axes
        )
        self._centre, self._width = 0.0, np.inf
        #: For whoever calls `settle`, which uses the native objects' work spaces.
        self.lock = threading.Lock()

        x = np.append(solution.par, free)
        _, _, value, gradient = self._parts(x)
        self.top = Rest(x, value, 0, 0)
        #: The quantity's standard error, roughly, and how the coordinates move with it.
        self.scale = float(np.linalg.norm(gradient @ self._axes))
        self.direction: Array = self._axes @ (gradient @ self._axes) / (self.scale**2 or 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ridge, (self._solution, *self._terms)

    def settle(self, centre: float, width: float, *starts: Array) -> Rest | None:
        """From the first start that can be evaluated. None if the search does not come to rest."""
        self._centre, self._width = centre, width
        function = self._function
        point = next(filter(None, (function(function.clip(start)) for start in starts)), None)
        for _ in range(3):
            if not point:
                break
            point = quasi_newton(function, point, self._axes, tolerance=1e-4).point
            if np.abs(np.where(function.on_bounds(point), 0, point.gradient) @ self._axes).max() < 0.02:
                value, _, quantity, _ = self._parts(point.x)
                return Rest(
                    point.x, quantity, value - self._solution.optimum.point.value, (centre - quantity) / width**2
                )
        return None

    def value_and_gradient(self, x: Array, /) -> tuple[float, Array]:
        value, gradient, quantity, slopes = self._parts(x)
        stretch = (quantity - self._centre) / self._width
        return value + stretch * stretch / 2, gradient + stretch / self._width * slopes

    def _parts(self, x: Array) -> tuple[float, Array, float, Array]:
        """The surface and the quantity, each with its gradient."""
        solution, conditional = self._solution, self._conditional
        fixed, random = solution.problem.fixed, solution.problem.random
        par, point = x[: len(fixed)], solution.point.copy()
        point[fixed] = par
        value, gradient = self._marginal.value_and_gradient(par)
        if not conditional:
            quantity, slopes = self._quantity.value_and_gradient(point)
            return value, gradient, quantity, slopes[fixed]

        point[random] += conditional.slopes @ (par - solution.par) + self._factor.solve_root(x[len(fixed) :])[:, 0]
        at_mode, mode_gradient = self._joint.value_and_gradient(self._marginal.complete(par))
        joint, joint_gradient = self._joint.value_and_gradient(point)
        joint_gradient[fixed] += gradient - mode_gradient[fixed]
        quantity, slopes = self._quantity.value_and_gradient(point)
        both = np.column_stack([joint_gradient, slopes])
        both = np.vstack(
            [both[fixed] + conditional.slopes.T @ both[random], self._factor.solve_root_transposed(both[random])]
        )
        return value + joint - at_mode, both[:, 0], quantity, both[:, 1]
