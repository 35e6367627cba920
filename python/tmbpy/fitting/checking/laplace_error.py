"""The Laplace approximation's error in the log likelihood, by importance sampling within each independent block."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import TmbpyError, whole_number
from tmbpy.fitting.inference.covariance import InnerHessian
from tmbpy.fitting.solution import Solution
from tmbpy.pareto import LARGEST_K, pareto_k
from tmbpy.problem import Problem

_LARGEST_ERROR = 0.5  # one unit of AIC
_REPLICATES, _WATCHED, _VALUES_AT_ONCE = 4, 16, 2**19
_SMALL_BLOCK = 3


@dataclass(frozen=True)
class LaplaceCheck:
    log_error: float  #: the exact log likelihood less the approximate one, at the estimates
    std_error: float  #: of that, from the sampling
    pareto_k: float  #: the tail of the worst block's weights; above 0.7 the estimate itself cannot be trusted
    blocks: int
    largest_block: int
    worst: str  #: the random effects of the block with the largest error

    @property
    def ok(self) -> bool:
        return bool(self.pareto_k <= LARGEST_K and abs(self.log_error) <= _LARGEST_ERROR)

    def __repr__(self) -> str:
        if self.ok:
            verdict = "ok"
        elif self.pareto_k <= LARGEST_K:
            verdict = f"NOT OK, {self.finding()}"
        else:
            verdict = "NOT CONFIRMED, the weights are too uneven to estimate the error; use `tmbpy.compare`"
        return (
            f"Laplace approximation: {verdict}\nlog_error {self.log_error:.3g} +- {self.std_error:.1g}   "
            f"Pareto k {self.pareto_k:.2f}   {self.blocks} independent blocks of at most {self.largest_block}"
        )

    def finding(self) -> str:
        remedy = "fit with `quadrature=15`" if self.largest_block <= _SMALL_BLOCK else "use `sample` without `laplace`"
        if not self.pareto_k <= LARGEST_K:
            return f"the random effects are far from Gaussian (Pareto k {self.pareto_k:.2f}); {remedy}"
        place = f", most of all in {self.worst}" if self.blocks > 1 else ""
        return f"the log likelihood is off by {abs(self.log_error):.3g}{place}; {remedy}"


def check_laplace(solution: Solution, draws: int, seed: int | None) -> LaplaceCheck:
    draws = whole_number("draws", draws, 100)
    problem, point = solution.with_profiled_outside()
    if not problem.random.size:
        return LaplaceCheck(0.0, 0.0, 0.0, 0, 0, "")
    laplace = (problem is solution.problem and solution.laplace()) or _core.Laplace(problem.native)
    return _Sampler(problem, laplace, point, np.random.default_rng(seed)).check(draws // _REPLICATES)


def caveat(solution: Solution) -> str:
    """Why the approximation is bad enough to move the estimates; empty if it is not. It is cheap unless that is likely.

    The bias of the estimates goes with the error for each effect, and the tolerated one is some percent of a variance.
    """
    objective, count = solution.objective, solution.problem.random.size
    if not isinstance(objective, _core.Laplace) or solution.method.quadrature > 1:
        return ""
    tolerated = max(1, 0.015 * count)
    try:
        noise = np.random.default_rng(0).standard_normal((4, count)).T
        expansion = abs(objective.expansion_error(solution.par, noise))
        if expansion < tolerated - 0.5:
            return ""
        check = check_laplace(solution, 400, 0)
    except TmbpyError:  # the template's own checks may refuse a point that the fit never needed
        return ""
    error = abs(check.log_error) if check.pareto_k <= LARGEST_K else expansion
    return "" if error < tolerated else check.finding()


class _Sampler:
    """Draws from Laplace's Gaussian, widened to cover heavier tails as far as a block's size allows.

    The Gaussian's own integral is estimated from the same draws and divided out, which is exact where it is the truth.
    """

    def __init__(self, problem: Problem, laplace: _core.Laplace, point: Array, generator: np.random.Generator) -> None:
        self._problem, self._point, self._generator = problem, point, generator
        par = point[problem.fixed]
        self._factor, self._hessian = laplace.precision(par), InnerHessian(laplace, par, problem.random.size)
        self._blocks = _core.Blocks(problem.native)
        self._owners = self._blocks.of_effects
        self._sizes = np.bincount(self._owners)
        self._widening = 1 + 3 / self._sizes[:, None]  # of the variance
        self._at_mode = self._blocks.values(point, np.zeros((len(self._owners), 1)))

    def check(self, draws: int) -> LaplaceCheck:
        # A trial run finds the blocks with the most uneven weights, since keeping all would take too much memory.
        watched = np.arange(len(self._sizes))
        if len(watched) > _WATCHED:
            watched = np.argsort(-self._replicate(draws, watched[:0])[2])[:_WATCHED]
        exact, gaussian, _, weights = zip(*(self._replicate(draws, watched) for _ in range(_REPLICATES)), strict=True)
        errors = special.logsumexp(exact, axis=0) - special.logsumexp(gaussian, axis=0)
        variance = np.var(np.subtract(exact, gaussian), axis=0, ddof=1).sum() / _REPLICATES
        effects = self._problem.random[self._owners == np.argmax(np.abs(errors))]
        return LaplaceCheck(
            log_error=float(errors.sum()),
            std_error=math.sqrt(variance),
            pareto_k=float(np.max([pareto_k(block) for block in np.hstack(weights)])),
            blocks=len(self._sizes),
            largest_block=int(self._sizes.max()),
            worst=self._problem.input_names(effects),
        )

    def _replicate(self, draws: int, watched: NDArray[np.intp]) -> tuple[Array, Array, Array, Array]:
        """By block: the log sums of the weights and of the Gaussian's, and the largest weight's log share; and the
        watched blocks' log weights. The draws are a shifted lattice, so each coordinate is stratified."""
        size = len(self._owners)
        strides = self._generator.choice(np.flatnonzero(np.gcd(np.arange(draws), draws) == 1), size) / draws
        offsets = self._generator.random(size)
        exact, gaussian, largest = np.full((3, len(self._sizes)), -np.inf)
        kept = []
        for steps in np.array_split(np.arange(draws), min(draws, math.ceil(draws * size / _VALUES_AT_ONCE))):
            levels = np.outer(steps, strides) + offsets
            shifts = self._factor.solve_root(special.ndtri(np.maximum(levels - np.floor(levels), 1e-16)).T)
            halves = (
                np.column_stack([np.bincount(self._owners, own) for own in (shifts * (self._hessian @ shifts)).T]) / 2
            )
            rises = self._blocks.values(self._point, shifts * np.sqrt(self._widening)[self._owners]) - self._at_mode
            weights = np.where(np.isnan(rises), -np.inf, halves - rises)  # no mass outside the effects' domain
            exact = np.logaddexp(exact, special.logsumexp(weights, axis=1))
            gaussian = np.logaddexp(gaussian, np.log(np.exp(halves * (1 - self._widening)).sum(axis=1)))
            largest = np.maximum(largest, weights.max(axis=1))
            kept.append(weights[watched])
        return exact, gaussian, largest - exact, np.hstack(kept)
