"""The marginal objective of the first few observations, as a function of the last of them, at the fit's estimates."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import InputError
from tmbpy.fitting.solution import Solution
from tmbpy.problem import Problem
from tmbpy.values import as_numbers

Positions = NDArray[np.intp]


def with_observations_free(
    solution: Solution,
    observation: str,
    indicator: str | None,
    order: Positions,
    given: Positions,
    role: Literal["fixed", "random", "data"],
) -> Problem:
    """The problem whose only free inputs are the random effects and, for the observations in `order`, their values
    and their indicators. Random observations have no free indicators, and those that stay data have three each."""
    fitted, inputs = solution.problem, solution.inputs_at_optimum()
    values = np.asarray(as_numbers(inputs.data[observation]))
    random = [
        name for name, block in fitted.blocks.items() if block.random and name not in fitted.reml | fitted.profile
    ]
    parameters: dict[str, Array] = {}
    map: dict[str, Array] = {name: np.full(fitted.shapes[name], -1.0) for name in fitted.blocks if name not in random}
    codes = np.full(values.size, -1.0)
    codes[order] = np.arange(len(order))
    if role != "data":
        inputs, map[observation] = inputs.as_parameters({observation}), codes.reshape(values.shape, order="F")
    if indicator is not None:
        # Its parts are the switches of the density and of the two tails, and the ranks behind the template's `order()`.
        keep, keep_codes = np.zeros((4, values.size)), np.full((4, values.size), -1.0)
        keep[0, np.append(order, given)] = 1
        keep[3] = np.where(codes < 0, values.size, codes)
        keep[3, given] = -1
        for part in range({"data": 3, "fixed": 1, "random": 0}[role]):
            keep_codes[part, order] = np.arange(len(order)) + part * len(order)
        parameters[indicator], map[indicator] = keep.ravel(), keep_codes.ravel()
    inputs = replace(
        inputs,
        parameters=inputs.parameters | parameters,
        map=inputs.map | map,
        random=frozenset([*random, observation] if role == "random" else random),
        bounds={},
    )
    try:
        return Problem(inputs, observation=observation)
    except InputError as error:  # its message is about the `map` above, which the user never gave
        raise InputError(
            f"residuals need the template to read {observation} as real numbers (not with DATA_IVECTOR)"
            + ("" if indicator is None else f", and to have DATA_VECTOR_INDICATOR({indicator}, {observation})")
        ) from error


def free_inputs(problem: Problem, name: str, among: NDArray[np.int32]) -> Positions:
    """Where a parameter's inputs are, in the order of their codes."""
    inputs = problem.blocks[name].inputs
    return np.searchsorted(among, np.unique(inputs[inputs >= 0]))


class Predictions:
    """It starts with all observations kept, at the fit's mode, and drops them from the end."""

    def __init__(
        self, solution: Solution, observation: str, indicator: str, order: Positions, given: Positions, tails: bool
    ) -> None:
        problem = with_observations_free(solution, observation, indicator, order, given, "data" if tails else "fixed")
        self._objective, self._x = problem.marginal(), problem.native.start[problem.fixed]
        if isinstance(self._objective, _core.Laplace):
            self._objective.follow_latest_mode()
        self._switches = free_inputs(problem, indicator, problem.fixed).reshape(-1, len(order))
        self._values = None if tails else free_inputs(problem, observation, problem.fixed)
        self.last = len(order) - 1

        ignored = np.isin(problem.fixed[self._switches], _core.ignored_inputs(problem.native))
        for row, part in zip(ignored, ["", ".cdf_lower", ".cdf_upper"], strict=False):
            if row.any():
                raise InputError(
                    f"the template does not multiply any term by {indicator}{part}({order[row.argmax()]}); "
                    + ("method='cdf' needs the log of both tails" if part else "use `subset` to leave observations out")
                )

    def drop_last(self) -> None:
        self._x[self._switches[0, self.last]] = 0
        self.last -= 1

    def nll(self) -> float:
        return self._objective.value(self._x)

    def nll_at(self, value: float) -> float:
        return self._objective.value(self._with_last(value))

    def nll_and_slope_at(self, value: float) -> tuple[float, float]:
        assert self._values is not None
        nll, gradient = self._objective.value_and_gradient(self._with_last(value))
        return nll, float(gradient[self._values[self.last]])

    def tail_nlls(self) -> tuple[float, float]:
        """With the last observation's density replaced by its lower tail, and by its upper tail."""
        lower, upper = self._x.copy(), self._x.copy()
        lower[self._switches[:, self.last]], upper[self._switches[:, self.last]] = (0, 1, 0), (0, 0, 1)
        return self._objective.value(lower), self._objective.value(upper)

    def _with_last(self, value: float) -> Array:
        assert self._values is not None
        x = self._x.copy()
        x[self._values[self.last]] = value
        return x
