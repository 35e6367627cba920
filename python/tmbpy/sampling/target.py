"""The posterior to be sampled, and what its mode says about where to start and how to move."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import InputError, StartError, TooLargeError, suggestion
from tmbpy.fitting.function import Function
from tmbpy.fitting.optimiser import Optimum, minimise
from tmbpy.inputs import Named, convert_all
from tmbpy.problem import Problem

# Past this many fixed effects, their dense covariance costs a leapfrog step more than it saves.
_MOST_WHITENED = 500


class Target:
    """The objective's arguments are on the unbounded scale: all the free parameters, or only the fixed effects."""

    def __init__(self, problem: Problem, laplace: bool) -> None:
        self.problem = problem
        #: Whether there are random effects and they are integrated out.
        self.marginalises = laplace and problem.random.size > 0
        self.sampled = problem.fixed if self.marginalises else np.arange(len(problem.native.start))
        if not self.sampled.size:
            raise InputError(
                f"there is nothing to sample: the model has no free {'fixed effects' if laplace else 'parameters'}"
            )
        self.objective = problem.marginal() if self.marginalises else _core.Joint(problem.native)

        #: All the parameters at the marginal posterior's mode, and maps that whiten the posterior, cheapest first.
        self.mode: Array | None = None
        self.whitenings: list[_core.Whitening] = []
        if problem.fixed.size > _MOST_WHITENED:
            return
        try:
            marginal = problem.marginal() if problem.random.size and not self.marginalises else self.objective.clone()
            optimum = minimise(Function(marginal), problem.native.start[problem.fixed])
        except (StartError, TooLargeError):
            return
        if optimum.is_strict_minimum:
            self._approximate(marginal, optimum)

    def _approximate(self, marginal: _core.Objective, optimum: Optimum) -> None:
        self.mode = marginal.complete(optimum.point.x)
        # A triangular root keeps each coordinate close to one parameter, so warm-up can correct them one by one.
        root = np.asarray(scipy.linalg.rq(optimum.curvature.axes)[0], float)
        if isinstance(marginal, _core.Laplace):
            marginal.anchor_at(self.mode, predicts=True)
        self._marginal, self._lowest = marginal.clone(), optimum.point.value
        if self.marginalises:
            self.objective = marginal
        fixed_map = _core.FixedMap(optimum.point.x, root, marginal)
        if isinstance(marginal, _core.Laplace) and isinstance(self.objective, _core.Joint):
            self.whitenings = _core.joint_whitenings(fixed_map, marginal, self.objective)
        else:
            self.whitenings = [_core.Whitening(fixed_map)]

    def dispersed_start(self, rng: np.random.Generator) -> Array:
        """Twice as wide as the posterior in the fixed effects, so that R-hat has something to forget. Without a
        mode, within 2 of the start values, as in Stan."""
        for reach in (*0.7 ** np.arange(40), 0):
            if self.whitenings:
                noise = reach * rng.normal(size=len(self.sampled))
                noise[: len(self.problem.fixed)] *= 2
                start = self.whitenings[0].apply(noise)
                if self._is_far_out(start, noise[: len(self.problem.fixed)]):
                    continue
            else:
                start = self.problem.native.start[self.sampled] + reach * rng.uniform(-2, 2, len(self.sampled))
            if Function(self.objective)(start):
                return start
        raise self._start_error("at or near the start values")

    def _is_far_out(self, start: Array, noise: Array) -> bool:
        """Whether the marginal has fallen much further than a Gaussian would. The curvature on a plateau, as under a
        vague prior for a variance, says nothing of the walls around it, and a chain that starts beyond them sticks."""
        fixed = start if self.marginalises else start[self.problem.fixed]
        return bool(self._marginal.value(fixed) - self._lowest > noise @ noise + 10)

    def given_starts(self, init: Named | Sequence[Named], chains: int) -> list[Array]:
        """What a start leaves out takes its usual start value."""
        each = list(init) if isinstance(init, Sequence) and not isinstance(init, str) else [init] * chains
        if len(each) != chains:
            raise InputError(f"init has {len(each)} starts, but there are {chains} chains")
        return [self._given_start(convert_all("init", values), chain) for chain, values in enumerate(each)]

    def _given_start(self, values: dict[str, Array], chain: int) -> Array:
        problem = self.problem
        for name, value in values.items():
            if name not in problem.shapes:
                raise InputError(f"init names {name!r}, which is not a parameter{suggestion(name, problem.blocks)}")
            if value.shape not in ((), problem.shapes[name]):
                raise InputError(
                    f"init[{name!r}] has shape {value.shape}, but the parameter has {problem.shapes[name]}"
                )
            if name in problem.blocks and not _inside_bounds(problem, name, value):
                raise InputError(f"init[{name!r}] must lie strictly inside its bounds and its prior's support")
        shaped = {name: np.broadcast_to(value, problem.shapes[name]) for name, value in values.items()}
        moved = Problem(problem.inputs.updated(shaped), problem.priors)
        if not Function(self.objective)(start := moved.native.start[self.sampled]):
            raise self._start_error(f"at the start of chain {chain}")
        return start

    def _start_error(self, where: str) -> StartError:
        reason = self.objective.failure() or "its gradient is not finite"
        return StartError(f"the posterior cannot be evaluated {where}: {reason}")


def _inside_bounds(problem: Problem, name: str, value: Array) -> bool:
    inputs = problem.blocks[name].inputs
    values, free = np.resize(value.ravel("F"), len(inputs))[inputs >= 0], inputs[inputs >= 0]
    return bool(((values > problem.native.lower[free]) & (values < problem.native.upper[free])).all())
