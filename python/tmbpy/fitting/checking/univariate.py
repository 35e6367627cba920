"""The mode and the tails of a distribution on the line, from few values of its negative log density."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tmbpy.arrays import Array

Energy = Callable[[float], float]

_NEGLIGIBLE = math.log(1e-6)  # a share of the mass on one side
_BEND = 0.1  # how far the energy may leave a straight line in one step
_LARGEST_ERROR = 3e-5  # of a parabola in one panel, as a share of the mass on its side
_MOST_STEPS, _MOST_TERMS = 2000, 10**6
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)


class Masses(NamedTuple):
    """Points with their log masses, which need not add up to one."""

    points: Array
    logs: Array


def gaussian_at_mode(energy: Callable[[float], tuple[float, float]], y: float, sd: float) -> tuple[float, float]:
    """The mode, and the standard deviation that the curvature there gives. The energy comes with its slope."""
    value, slope = energy(y)
    for _ in range(200):
        step = -slope * sd * sd
        if not math.isfinite(step):
            break
        if abs(step) < 1e-6 * sd:
            curvature = (energy(y + 1e-3 * sd)[1] - energy(y - 1e-3 * sd)[1]) / (2e-3 * sd)
            if math.isnan(curvature) or curvature > 1e2 / sd**2:
                sd /= 10
                continue
            if curvature <= 0:
                break
            if abs(slope) < 1e-5 * math.sqrt(curvature):
                return y - slope / curvature, curvature**-0.5
            sd = curvature**-0.5
            continue
        new_value, new_slope = energy(y + step)
        curvature = (new_slope - slope) / step
        if new_value < value + 1e-9 and math.isfinite(new_slope):
            y, value, slope = y + step, new_value, new_slope
            sd = min(curvature**-0.5, 10 * sd) if curvature > 0 else 2 * sd
        else:
            sd /= 2
    return math.nan, math.nan


def continuous(energy: Energy, start: float, limits: tuple[float, float], step: float) -> Masses | None:
    """A quadrature rule with no panel across the start. None if the mass does not run out."""
    if not (nodes := _explore(energy, start, limits, step, whole=False)):
        return None
    y, values = nodes
    half = np.diff(y)[:, None] / 2
    points = y[:-1, None] + half * (1 + _NODES)
    return Masses(points.ravel(), (np.log(half * _WEIGHTS) - _interpolate(y, values, points)).ravel())


def whole_numbers(energy: Energy, start: float, limits: tuple[float, float]) -> Masses | None:
    """Zero is always evaluated, since it may be inflated. Long smooth stretches are interpolated."""
    if not (nodes := _explore(energy, start, limits, 1, whole=True)) or np.ptp(nodes[0]) > _MOST_TERMS:
        return None
    y, values = nodes
    points = np.arange(y[0], y[-1] + 1)
    logs = -_interpolate(y, values, points)
    if limits[0] <= 0 < y[0] and math.isfinite(zero := energy(0)):
        points, logs = np.append(0, points), np.append(-zero, logs)
    return Masses(points, logs)


def _explore(
    energy: Energy, start: float, limits: tuple[float, float], step: float, whole: bool
) -> tuple[Array, Array] | None:
    if not math.isfinite(first := energy(start)):
        return None
    below, above = (_walk(energy, (start, first), sign * step, limits, whole) for sign in (-1, 1))
    if below is None or above is None:
        return None
    y, values = np.transpose(below[:0:-1] + above)
    for _ in range(8):
        middles = np.floor((y[1:] + y[:-1]) / 2) if whole else (y[1:] + y[:-1]) / 2
        cubic, logs = _interpolate(y, values, middles), np.log(np.diff(y)) - np.minimum(values[1:], values[:-1])
        for side in (y[1:] <= start, y[1:] > start):
            logs[side] -= np.logaddexp.reduce(logs[side])
        rough = np.abs(cubic - _interpolate(y, values, middles, 3)) * np.exp(logs) > _LARGEST_ERROR
        if not (added := middles[rough & (middles > y[:-1])]).size:
            break
        places = np.searchsorted(y, added)
        y, values = np.insert(y, places, added), np.insert(values, places, [energy(point) for point in added])
    return y, values


def _interpolate(y: Array, values: Array, points: Array, count: int = 4) -> Array:
    """By the polynomial through the nearest nodes. A spline would oscillate, since the steps differ so widely."""
    count = min(count, len(y))
    first = np.clip(np.searchsorted(y, points) - 2, 0, len(y) - count)
    result, product, differences = np.zeros_like(points), np.ones_like(points), values
    for order in range(count):  # Newton's form
        result += differences[first] * product
        product *= points - y[first + order]
        differences = np.diff(differences) / (y[order + 1 :] - y[: len(y) - order - 1])
    return result


def _walk(
    energy: Energy, start: tuple[float, float], step: float, limits: tuple[float, float], whole: bool
) -> list[tuple[float, float]] | None:
    """Points and energies in one direction, until the mass that is left is negligible."""
    nodes, slope, log_mass = [start], None, -math.inf
    for _ in range(_MOST_STEPS):
        y, value = nodes[-1]
        if whole:
            step = math.copysign(max(1, math.floor(min(abs(step), abs(y) / 5))), step)
        shortest = abs(step) == 1 if whole else abs(step) < 1e-12 * abs(y)
        inside = limits[0] <= y + step <= limits[1] if whole else limits[0] < y + step < limits[1]
        new = energy(y + step) if inside else math.inf
        # The first step has no line to leave, so it must change the energy but little.
        bend = abs(new - value - (slope or 0) * step) * (0.5 if slope is None else 1)
        if not math.isfinite(new):
            if shortest or math.log(abs(step)) - value < log_mass + _NEGLIGIBLE:
                return nodes
            step /= 2
            continue
        # Far out in a tail, an error in the energy counts for less.
        allowed = _BEND * math.exp(min(max(log_mass + value - math.log(abs(step)), 0), 16) / 6)
        if bend > 3 * allowed and not shortest:
            step /= 2
            continue
        nodes.append((y + step, new))
        slope, log_piece = (new - value) / step, math.log(abs(step)) - new
        log_mass = float(np.logaddexp(log_mass, log_piece))
        if new > value and log_piece - math.log(min(new - value, 1)) < log_mass + _NEGLIGIBLE:
            return nodes
        step *= min(2, math.sqrt(allowed / max(bend, 1e-300))) if not whole or bend < allowed / 4 else 1
    return None
