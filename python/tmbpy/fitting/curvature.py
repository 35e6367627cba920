"""The Hessian from differences of exact gradients. Steps are a fixed share of a standard error, whatever the units."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tmbpy.arrays import Array
from tmbpy.fitting.function import Function, Point

# A step should change the slope by this much per step, which makes it 0.003 standard errors long.
_RISE = 1e-5
# Directions with less of the curvature than this are measured again along themselves, where noise cannot hide it.
_WEAK = 1e-3


@dataclass(frozen=True)
class Curvature:
    """The Hessian H, as `axes` with axes' H axes = diag(signs), and the directions in which it says nothing."""

    axes: Array
    signs: Array
    on_bounds: NDArray[np.bool_]
    flat: NDArray[np.bool_]  # parameters along which the objective levels off
    null: Array  # combinations along which it is constant, in columns
    scales: Array  # each parameter's standard error if the others were known

    @property
    def is_positive(self) -> bool:
        return bool((self.signs > 0).all())

    def decrement(self, gradient: Array) -> float:
        """The squared length of the Newton step, in standard errors."""
        return float(np.square(gradient @ self.axes).sum())

    def search_axes(self, bounded: bool) -> Array:
        """Coordinates of about unit curvature for all the parameters. Box bounds need them diagonal."""
        return self.axes if self.axes.shape[1] == len(self.scales) and not bounded else np.diag(self.scales)

    def involved(self, directions: Array) -> NDArray[np.bool_]:
        """Which parameters have a part in any of these directions."""
        shares = np.abs(directions) / self.scales[:, None]
        return np.asarray((shares > 0.01 * shares.max(axis=0, initial=0)).any(axis=1))


def default_scales(x: Array) -> Array:
    return np.maximum(np.abs(x), 1)


def rough_scales(function: Function, point: Point) -> Array:
    """One gradient for most parameters. A scale is never above the default, since far from the optimum the
    curvature can be near zero by chance, and a long first step can end on a plateau."""
    scales = default_scales(point.x)
    for i, direction in enumerate(np.identity(len(scales))):
        longest = math.sqrt(_RISE) * scales[i]
        step, end = _find_step(function, point, direction, 0.03 * longest, longest, slack=1e4)
        if end and 0 < (curvature := abs(end.gradient[i] - point.gradient[i]) / abs(step)) < math.inf:
            scales[i] = min(scales[i], curvature**-0.5)
    return scales


def difference_hessian(function: Function, x: Array) -> Array:
    point, columns = function(x), np.full((len(x), len(x)), np.nan)
    for i, (direction, scale) in enumerate(zip(np.identity(len(x)), default_scales(x), strict=True)):
        if point:
            columns[i] = _probe(function, point, direction, 1e-4 * scale, 1e-3 * scale)[0]
    return np.asarray((columns + columns.T) / 2)


def measure(function: Function, point: Point, scales: Array) -> Curvature:
    """The curvature at a stationary point. `scales` are guesses at the result's."""
    on_bounds, scales = function.on_bounds(point), scales.copy()
    flat, identity = np.zeros_like(on_bounds), np.identity(len(scales))
    products = np.zeros_like(identity)  # H times each axis
    for i in np.flatnonzero(~on_bounds):
        longest = 1e9 * max(1, abs(point.x[i]))
        products[:, i], step, quadratic = _probe(function, point, identity[i], math.sqrt(_RISE) * scales[i], longest)
        if not quadratic and (shallow := _shallow_minimum(function, point, identity[i], step / 8)) is not None:
            products[:, i], quadratic = shallow, True
        flat[i] = not (quadratic and np.isfinite(products[:, i]).all())
        if not flat[i]:
            scales[i] = abs(products[i, i]) ** -0.5
    kept = ~on_bounds & ~flat
    axes, products = (identity * scales)[:, kept], (products * scales)[:, kept]

    null = [identity[:, :0]]
    for passes_left in (2, 1, 0):
        crossed = np.nan_to_num(axes.T @ products, posinf=1e150, neginf=-1e150)  # an objective with no floor overflows
        values, vectors = np.linalg.eigh((crossed + crossed.T) / 2)
        axes, products = axes @ vectors, products @ vectors
        weak = np.abs(values) < _WEAK
        real = ~weak
        for k in np.flatnonzero(weak) if passes_left else ():
            products[:, k], real[k] = _probe_weak(function, point, axes[:, k], scales)
            values[k] = axes[:, k] @ products[:, k]
        null.append(axes[:, ~real])
        lengths = np.abs(values[real]) ** -0.5
        axes, products, signs = axes[:, real] * lengths, products[:, real] * lengths, np.sign(values[real])
        if not weak.any():
            break
    return Curvature(axes, signs, on_bounds, flat, np.hstack(null), scales)


def _shallow_minimum(function: Function, point: Point, direction: Array, step: float) -> Array | None:
    """H times the direction, if over this shorter step the slope is smooth and Newton's method is bound to end it."""
    ends = [function(point.x + share * step * direction) for share in (1, -1, 0.5, -0.5)]
    if len(gradients := [end.gradient for end in ends if end]) < len(ends):
        return None
    here, ahead, behind, near_ahead, near_behind = (each @ direction * step for each in (point.gradient, *gradients))
    second, third = (ahead - behind) / 2, ahead - 2 * here + behind
    smooth = second > 1e-9 and abs(near_ahead - near_behind - second) < 0.1 * second
    # Kantorovich's condition. On a plateau the ratio is 1 or more.
    return (gradients[0] - gradients[1]) / (2 * step) if smooth and abs(here * third) < second**2 / 2 else None


def _probe_weak(function: Function, point: Point, direction: Array, scales: Array) -> tuple[Array, bool]:
    """Leaving a curved valley in a straight line looks like curvature, but of an amount that grows with the step."""
    length = float(np.linalg.norm(direction / scales))
    product, step, quadratic = _probe(function, point, direction, 30 * math.sqrt(_RISE), 1e4 / length)
    nearer = function(point.x + step / 4 * direction) if quadratic else None
    if not nearer:
        return product, False
    ratio = (nearer.gradient - point.gradient) @ direction / (step / 4) / (product @ direction)
    return product, bool(abs(ratio - 1) < 0.25)


def _probe(
    function: Function, point: Point, direction: Array, step: float, longest: float
) -> tuple[Array, float, bool]:
    """H times the direction, the step used, and whether the objective looks quadratic over that step."""
    step, end = _find_step(function, point, direction, step, longest, slack=30)
    if not end:
        return np.full(len(direction), np.nan), step, False
    change = (end.gradient - point.gradient) / step
    if opposite := function(point.x - step * direction):
        other = (point.gradient - opposite.gradient) / step
        product = (change + other) / 2
    elif halfway := function(point.x + step / 2 * direction):
        other = (halfway.gradient - point.gradient) / (step / 2)
        product = 2 * other - change
    else:
        return change, step, False
    curvature = abs(product @ direction)
    measurable = abs(step) < longest or curvature * step**2 > _RISE / 100  # bounds may have kept the step short
    return product, step, bool(measurable and abs((change - other) @ direction) < curvature / 2)


def _find_step(
    function: Function, point: Point, direction: Array, step: float, longest: float, slack: float
) -> tuple[float, Point | None]:
    """A step, negative if only that side can be evaluated, whose rise is within a factor `slack` of _RISE."""
    too_short, too_long = 0.0, math.inf
    found: tuple[float, Point | None] = step, None
    for _ in range(16):
        step = min(step, longest)
        signed, end = step, function(point.x + step * direction)
        if not end:
            signed, end = -step, function(point.x - step * direction)
        rise = abs(step * float((end.gradient - point.gradient) @ direction)) if end else math.inf
        if end:
            found = signed, end
        if _RISE / slack < rise < _RISE * slack or (rise < _RISE and step == longest):
            break
        too_short, too_long = (step, too_long) if rise < _RISE else (too_short, step)
        step *= min(max(math.sqrt(_RISE / max(rise, 1e-300)), 1e-3), 1e3)
        if not too_short < step < too_long:
            step = math.sqrt(too_short * too_long)
    return found
