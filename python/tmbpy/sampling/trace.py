"""Collects the chains' points as they arrive, and turns them into the user's quantities."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import TmbpyError
from tmbpy.fitting.function import same_value
from tmbpy.problem import Problem
from tmbpy.sampling.settings import Settings
from tmbpy.sampling.target import Target

# Under ArviZ's names.
STATISTICS = {
    "lp": float,
    "acceptance_rate": float,
    "step_size": float,
    "energy": float,
    "tree_depth": int,
    "n_steps": int,
    "diverging": bool,
}


class Run(NamedTuple):
    """What sampling leaves. The arrays start with (chain, draw)."""

    problem: Problem
    settings: Settings
    values: Array
    statistics: dict[str, Any]
    log_weights: Array | None  # if random effects were integrated out
    warmup: int
    seconds: float


class Trace:
    """Different chains may be extended from different threads."""

    def __init__(self, target: Target, draws: int, seeds: Sequence[np.random.SeedSequence]) -> None:
        self._target = target
        quantities, shape = _core.Quantities(target.problem.native), (len(seeds), draws)
        self._quantities = [quantities.clone() for _ in seeds]
        self._marginals = [cast(_core.Laplace, target.objective.clone()) for _ in seeds if target.marginalises]
        self._rngs = [np.random.default_rng(seed) for seed in seeds]
        self._spot_checks: dict[tuple[int, bool], tuple[Array, float]] = {}

        self.warmup = 0
        self.lengths = [0] * len(seeds)
        self.values = np.empty((*shape, quantities.size))
        self.statistics: dict[str, Any] = {name: np.zeros(shape, kind) for name, kind in STATISTICS.items()}
        self.log_weights = np.zeros(shape)

    @property
    def divergences(self) -> int:
        return int(np.count_nonzero(self.statistics["diverging"]))

    def extend(self, chain: int, points: Array, statistics: Mapping[str, Array]) -> None:
        """`points` has a draw in each column."""
        if not (count := points.shape[1]):
            return
        new = chain, slice(self.lengths[chain], self.lengths[chain] + count)
        self._spot_checks.setdefault((chain, False), (points[:, 0].copy(), statistics["lp"][0]))
        self._spot_checks[chain, True] = points[:, -1].copy(), statistics["lp"][-1]
        if self._target.marginalises:
            noise = self._rngs[chain].standard_normal((count, self._target.problem.random.size))
            points, self.log_weights[new] = self._marginals[chain].draw(points, noise.T)
        self._quantities[chain].evaluate(points, self.values[new].T)
        for name, values in self.statistics.items():
            values[new] = statistics[name]
        self.lengths[chain] += count

    def finished(self, settings: Settings, seconds: float) -> Run:
        """With the draws that every chain has."""
        kept = slice(None), slice(min(self.lengths))
        statistics = {name: values[kept] for name, values in self.statistics.items()}
        log_weights = self.log_weights[kept] if self._target.marginalises else None
        return Run(self._target.problem, settings, self.values[kept], statistics, log_weights, self.warmup, seconds)

    def check_density(self) -> None:
        """Guards against a sampler that was drawing from something other than the model."""
        for point, claimed in self._spot_checks.values():
            actual = -self._target.objective.value(point)
            if not same_value(claimed, actual):
                cause = "; the random effects may have several modes, so try laplace=False" * self._target.marginalises
                raise TmbpyError(f"the sampler had a log density of {claimed} where the model has {actual}{cause}")
