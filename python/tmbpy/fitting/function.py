"""An objective within box bounds, as the optimiser sees it."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tmbpy.arrays import Array


class Point(NamedTuple):
    x: Array
    value: float
    gradient: Array


def same_value(first: float, again: float) -> bool:
    """Whether two values of an objective at one point differ by no more than an inner search explains."""
    return math.isclose(first, again, rel_tol=1e-9, abs_tol=1e-4)


class Differentiable(Protocol):
    size: int

    def value_and_gradient(self, x: Array, /) -> tuple[float, Array]: ...


class Function:
    def __init__(self, objective: Differentiable, lower: Array | None = None, upper: Array | None = None) -> None:
        self.objective = objective
        self.lower = np.full(objective.size, -np.inf) if lower is None else lower
        self.upper = np.full(objective.size, np.inf) if upper is None else upper
        self.bounded = bool(np.isfinite(self.lower).any() or np.isfinite(self.upper).any())
        self.evaluations = 0

    def __call__(self, x: Array) -> Point | None:
        """None outside the bounds, and where the value or the gradient is not finite."""
        if self.excludes(x):
            return None
        self.evaluations += 1
        value, gradient = self.objective.value_and_gradient(x)
        return Point(x, value, gradient) if math.isfinite(value) and np.isfinite(gradient).all() else None

    def excludes(self, x: Array) -> bool:
        return self.bounded and bool((x < self.lower).any() or (x > self.upper).any())

    def clip(self, x: Array) -> Array:
        return np.clip(x, self.lower, self.upper) if self.bounded else x

    def on_bounds(self, point: Point) -> NDArray[np.bool_]:
        """Which parameters sit on a bound that the gradient presses them against."""
        return ((point.x <= self.lower) & (point.gradient > 0)) | ((point.x >= self.upper) & (point.gradient < 0))
