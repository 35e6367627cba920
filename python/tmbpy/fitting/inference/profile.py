"""Likelihood profiles, and the intervals that they give."""

import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from tmbpy import plots
from tmbpy.arrays import named_array
from tmbpy.errors import ConvergenceWarning, InputError
from tmbpy.fitting.inference.ridge import Rest, Ridge
from tmbpy.fitting.solution import Solution
from tmbpy.fitting.uncertainty import normal_quantile
from tmbpy.tables import elements

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Index: TypeAlias = int | tuple[int, ...] | None

# In the root of the likelihood ratio statistic.
_STEP, _SHOWN = 0.5, 2.6
_MOST_STEPS, _MOST_REJECTIONS = 200, 25
_ACROSS_PLATEAU = 3


class Profile:
    """The negative log likelihood along one quantity, minimised over everything else."""

    def __init__(self, solution: Solution, name: str | Mapping[str, Any], index: Index) -> None:
        self.label, chosen, weights = _terms(solution, name, index)
        self._ridge = ridge = Ridge(solution, chosen, weights)
        self.estimate = ridge.top.quantity
        if not (math.isfinite(self.estimate) and 0 < ridge.scale < math.inf):
            raise InputError(
                f"{self.label} has no profile: no free parameter moves it from {self.estimate:g} at the optimum"
            )
        self._nll = solution.optimum.point.value
        self._sides = _Side(ridge, -1), _Side(ridge, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            for side in self._sides:
                side.extend(_SHOWN)
        lowest = min((rest for side in self._sides for rest in side.rests), key=lambda rest: rest.rise)
        if lowest.rise < -1e-3:
            warnings.warn(
                f"the fit is no optimum: the nll is {-lowest.rise:.3g} lower at {self.label} = {lowest.quantity:.5g}",
                ConvergenceWarning,
                stacklevel=3,
            )

    @property
    def table(self) -> pd.DataFrame:
        """The points computed so far, in order: the quantity's `value` and the `nll`."""
        rests = [*self._sides[0].rests[:0:-1], *self._sides[1].rests]
        return pd.DataFrame([(rest.quantity, self._nll + rest.rise) for rest in rests], columns=["value", "nll"])

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """An end is the quantity's own limit if that comes first, and infinite if the profile levels off."""
        root = normal_quantile(level)
        with self._ridge.lock, np.errstate(over="ignore", invalid="ignore"):
            lower, upper = (side.crossing(root) for side in self._sides)
        for side, end in zip(self._sides, (lower, upper), strict=True):
            if math.isnan(end):
                warnings.warn(
                    f"the profile of {self.label} cannot be followed past {side.rests[-1].quantity:.5g}",
                    ConvergenceWarning,
                    stacklevel=2,
                )
        return lower, upper

    def plot(self, level: float = 0.95) -> "Figure":
        ends, table = self.interval(level), self.table
        cutoff = normal_quantile(level) ** 2 / 2
        return plots.profile(self.label, table["value"].to_numpy(), table["nll"].to_numpy() - self._nll, cutoff, ends)

    def __repr__(self) -> str:
        lower, upper = self.interval()
        return f"Profile of {self.label}: estimate {self.estimate:.5g}, 95% interval {lower:.5g} to {upper:.5g}"


class _Side:
    """The walk in one direction from the optimum."""

    def __init__(self, ridge: Ridge, sign: int) -> None:
        self._ridge, self._sign = ridge, sign
        self._step, self._rejections = sign * _STEP * ridge.scale, 0
        self.rests = [ridge.top]
        self.end: float | None = None  # where the walk has stopped for good

    def extend(self, root: float) -> None:
        while self.end is None and max(rest.root for rest in self.rests) < root:
            self._advance()

    def crossing(self, root: float) -> float:
        self.extend(root)
        after = next((k for k, rest in enumerate(self.rests) if rest.root >= root), None)
        if after is None:
            return math.nan if self.end is None else self.end
        inner, outer = self.rests[after - 1 : after + 1]
        width, slope = abs(outer.quantity - inner.quantity) / 8, None
        for attempt in range(40):
            span, climb = outer.quantity - inner.quantity, outer.root - inner.root
            share = (root - inner.root) / climb
            if min(share, 1 - share) * climb < 3e-4 or abs(span) < 1e-4 * width:
                return inner.quantity + share * span
            share = 0.5 if attempt % 3 == 2 else share  # in case one end never moves
            slope = root * climb / span if slope is None else slope
            centre = inner.quantity + share * span + slope * width**2
            rest = self._ridge.settle(centre, width, inner.x + share * (outer.x - inner.x), inner.x)
            if not rest:
                break
            slope = rest.slope
            if 0 < (rest.quantity - inner.quantity) / span < 1:
                inner, outer = (rest, outer) if rest.root < root else (inner, rest)
        return math.nan

    def _advance(self) -> None:
        last, step = self.rests[-1], self._step
        before = self.rests[-2] if len(self.rests) > 1 else None
        direction = (last.x - before.x) / (last.quantity - before.quantity) if before else self._ridge.direction
        width = abs(step) / 2
        rest = self._ridge.settle(
            last.quantity + step + last.slope * width**2, width, last.x + step * direction, last.x
        )
        if not rest or rest.root - last.root > 2 * _STEP:
            self._step /= 3
            self._rejections += 1
        elif (rest.quantity - last.quantity) / step < 1e-3:
            self.end = last.quantity
            return
        else:
            self.rests.append(rest)
            self._step = (rest.quantity - last.quantity) * _STEP / max(rest.root - last.root, _STEP / 2)
            if before and self._levels_off(before, last, rest):
                self.end = self._sign * math.inf
                return
        if self._rejections == _MOST_REJECTIONS or len(self.rests) == _MOST_STEPS:
            self.end = math.nan

    def _levels_off(self, first: Rest, second: Rest, third: Rest) -> bool:
        """A climb from a plateau starts flat too, but it gains more with each step.

        The climb is likely to lie towards zero. Away from it, a log sd soon leaves nothing but rounding error.
        """
        origin = self.rests[0].quantity
        reach = max(abs(origin), 1) if self._sign * origin <= 0 else np.clip(abs(origin), 1, _ACROSS_PLATEAU)
        gain = abs(third.rise - second.rise)
        return abs(third.quantity - origin) > reach and gain < min(1e-4, abs(second.rise - first.rise) + 1e-8)


def _terms(solution: Solution, name: str | Mapping[str, Any], index: Index) -> tuple[str, list[int], list[float]]:
    """A label, and the elements with their weights."""
    problem = solution.problem
    if isinstance(name, str):
        if index is not None:
            name += str(np.atleast_1d(index).tolist())
        chosen = elements(problem, name)
        if chosen.size != 1:
            raise InputError(f"{name} has shape {chosen.shape}, so its profile needs an index")
        return name, chosen.ravel().tolist(), [1.0]
    if not isinstance(name, Mapping) or index is not None:
        raise InputError("a profile takes a name and an index, or a mapping from names to weights")
    terms: list[tuple[int, float]] = []
    for key, value in name.items():
        chosen, weights = elements(problem, key), named_array(f"the weight of {key}", value)
        if weights.shape not in ((), chosen.shape):
            raise InputError(f"the weights of {key} have shape {weights.shape}, but {key} has shape {chosen.shape}")
        pairs = zip(chosen.ravel().tolist(), np.broadcast_to(weights, chosen.shape).ravel().tolist(), strict=True)
        terms += [pair for pair in pairs if pair[1]]
    shown = " ".join(f"{weight:+g} {problem.labels[element]}" for element, weight in terms[:4])
    label = shown.replace("+1 ", "+ ").replace("-1 ", "- ").removeprefix("+").strip() + " ..." * (len(terms) > 4)
    return label or "the combination", [element for element, _ in terms], [weight for _, weight in terms]
