"""A recorded problem that can take other data: on the same tape if that is possible, and else on a new one."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import InputError, TmbpyError, suggestion
from tmbpy.fitting.method import Method
from tmbpy.inputs import Inputs
from tmbpy.problem import Problem
from tmbpy.values import Value, as_numbers, same_numbers, with_r_missing


class _VariableTape:
    """A tape that has some data as inputs, with the objectives to clone from."""

    def __init__(self, problem: Problem, method: Method) -> None:
        self.problem, self.marginal = problem, method.marginal(problem)

    @cached_property
    def joint(self) -> _core.Joint:
        return _core.Joint(self.problem.native)


@dataclass(frozen=True)
class Recording:
    problem: Problem
    method: Method
    _start: Array | None = None
    _tape: _VariableTape | None = None
    # By the names of their variable data; None where those cannot be inputs.
    _tapes: dict[frozenset[str], _VariableTape | None] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: Inputs, method: Method) -> Self:
        return cls(method.record(inputs), method)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, (self.problem, self.method)

    @property
    def start(self) -> Array:
        """A complete point, which has the data if they are inputs."""
        return self.problem.native.start if self._start is None else self._start

    def marginal(self) -> _core.Objective:
        if not self._tape:
            return self.method.marginal(self.problem)
        objective = self._tape.marginal.clone()
        objective.restart(self.start)
        return objective

    def joint(self) -> _core.Joint:
        return self._tape.joint.clone() if self._tape else _core.Joint(self.problem.native)

    def with_data(self, data: Any, variable: Set[str] | None = None) -> Self:
        """`variable` are the data that are worth making inputs; by default, those that DATA_UPDATE names."""
        problem = self.problem
        entries = Inputs.of(problem.inputs.model, data).data
        inputs, given = replace(problem.inputs, data=problem.inputs.data | entries), list(entries)
        names = frozenset(problem.native.data_updatable & problem.data_read if variable is None else variable)
        if given and (problem.data_read | problem.native.data_defaulted).isdisjoint(given):
            raise InputError(
                f"the template reads no data {given[0]!r}{suggestion(given[0], sorted(problem.data_read))}"
            )
        changed = {name for name in given if not same_numbers(inputs.data[name], problem.inputs.data.get(name))}
        if not changed:
            return self
        suits = changed <= names and all(_alike(inputs.data[name], problem.inputs.data[name]) for name in names)
        if not (suits and (tape := self._variable_tape(names))):
            return self.of(inputs, self.method)
        updated, start = tape.problem.with_inputs(inputs), tape.problem.native.start
        for name in names:
            updated.fill(start, name, with_r_missing(np.asarray(as_numbers(inputs.data[name]))))
        return replace(self, problem=updated, _start=start, _tape=tape, _tapes={names: tape})

    def _variable_tape(self, names: frozenset[str]) -> _VariableTape | None:
        """Integer data cannot be inputs, and a template that branches on them would be recorded again all the time."""
        if names not in self._tapes:
            try:
                problem = self.method.record(self.problem.inputs, updatable=names)
                usable = problem.native.guard_count <= self.problem.native.guard_count
                self._tapes[names] = _VariableTape(problem, self.method) if usable else None
            except TmbpyError:
                self._tapes[names] = None
        return self._tapes[names]


def _alike(new: Value, old: Value) -> bool:
    first, second = as_numbers(new), as_numbers(old)
    return first is not None and second is not None and first.shape == second.shape
